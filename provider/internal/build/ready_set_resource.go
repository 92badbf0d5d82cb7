package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/provider/internal/shared"
)

// explainedFailures is how many hosts of a set get an error of their own. The summary names all.
const explainedFailures = 10

// hostsReadyResource waits for many hosts in one of Terraform's ten slots, and with one write of the state.
type hostsReadyResource struct{ shared.Resource }

type hostsReadyModel struct {
	Hosts    map[string]setMember `tfsdk:"hosts"`
	Timeouts timeouts.Value       `tfsdk:"timeouts"`
}

type setMember struct {
	awaitedHost
	Skip    types.Bool   `tfsdk:"skip"`
	Timeout types.String `tfsdk:"timeout"`
}

// NewReadySetResource returns foreman_hosts_ready.
func NewReadySetResource() resource.Resource { return &hostsReadyResource{} }

func (r *hostsReadyResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_hosts_ready"
}

func (r *hostsReadyResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	member := awaitedHostAttributes()
	member["skip"] = schema.BoolAttribute{Optional: true, MarkdownDescription: "Do not wait for this host. Removing `skip` waits for it."}
	member["timeout"] = schema.StringAttribute{
		Optional: true, Validators: shared.ParsedBy(shared.ParseDuration), MarkdownDescription: "How long to wait for this host, in place of `timeouts`.",
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Waits for many hosts at once, each as `foreman_host_ready` would. It takes one of Terraform's ten slots, " +
			"and the state is written once. Make whatever needs the installed systems depend on it.\n\n" +
			"A host that fails does not end the wait for the others. Until one apply has succeeded, each waits for all the hosts: see `check_once`. " +
			"A later one waits only for those that are new or not ready, or whose `host_id` or `build_id` has changed.\n\n" +
			waitPermissions,
		Attributes: map[string]schema.Attribute{
			"hosts": schema.MapNestedAttribute{
				Required: true, NestedObject: schema.NestedAttributeObject{Attributes: member}, Validators: []validator.Map{mapvalidator.NoNullValues()},
				MarkdownDescription: "The hosts, under any names. A new name alone waits for nothing.",
			},
			"timeouts": waitTimeoutsAttribute(ctx),
		},
	}
}

func (r *hostsReadyResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan hostsReadyModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if resp.Diagnostics.HasError() {
		return
	}
	r.wait(ctx, plan.Hosts, nil, plan.Timeouts.Create, &resp.Diagnostics)
	// A state beside an error would be tainted, and the next plan would show a replacement.
	if !resp.Diagnostics.HasError() {
		resp.State.Raw = req.Plan.Raw
	}
}

func (r *hostsReadyResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan, state hostsReadyModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	if resp.Diagnostics.HasError() {
		return
	}
	// A host that is not ready is left out of the state, so that the next plan shows it alone.
	for _, key := range r.wait(ctx, plan.Hosts, state.Hosts, plan.Timeouts.Update, &resp.Diagnostics) {
		delete(plan.Hosts, key)
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, plan)...)
}

// wait waits for the hosts that an earlier apply has not seen ready, and returns the keys of those that are still not.
func (r *hostsReadyResource) wait(ctx context.Context, hosts, prior map[string]setMember, timeout shared.TimeoutOf, diags *diag.Diagnostics) []string {
	limit := cmp.Or(timeout.Configured(ctx, diags), defaultInstallTimeout)
	waits := map[string]install.HostWait{}
	for key, host := range stillToWaitFor(hosts, prior) {
		waits[key] = host.waitOf(ctx, key, limit, diags)
	}
	if len(waits) == 0 || r.RequireClient(diags) == nil || diags.HasError() {
		return slices.Collect(maps.Keys(waits))
	}
	return r.report(r.Installer.WaitAll(ctx, waits), diags)
}

// stillToWaitFor ignores keys, so that a renamed machine is not waited for again.
func stillToWaitFor(hosts, prior map[string]setMember) map[string]setMember {
	ready := map[types.Int64][]setMember{}
	for _, host := range prior {
		if !host.Skip.ValueBool() {
			ready[host.HostID] = append(ready[host.HostID], host)
		}
	}
	wanted := maps.Clone(hosts)
	maps.DeleteFunc(wanted, func(_ string, host setMember) bool {
		return host.Skip.ValueBool() || slices.ContainsFunc(ready[host.HostID], func(old setMember) bool { return host.isSameWait(old.awaitedHost) })
	})
	return wanted
}

func (m setMember) waitOf(ctx context.Context, key string, limit time.Duration, diags *diag.Diagnostics) install.HostWait {
	request := m.request(ctx, diags)
	request.Name = key
	return install.HostWait{WaitRequest: request, Timeout: cmp.Or(shared.Validated(m.Timeout, shared.ParseDuration), limit)}
}

// report gives the first failures an error each, on their own entries, and returns the keys of all.
func (r *hostsReadyResource) report(results map[string]install.WaitResult, diags *diag.Diagnostics) (failures []string) {
	for _, key := range slices.Sorted(maps.Keys(results)) {
		r.Warn(diags, results[key].Notes...)
		if results[key].Err != nil {
			failures = append(failures, key)
		}
	}
	// After Ctrl-C, one error stands for all the hosts that were only interrupted.
	wasInterrupted := func(key string) bool { return errors.Is(results[key].Err, context.Canceled) }
	explained := slices.DeleteFunc(slices.Clone(failures), wasInterrupted)
	if first := slices.IndexFunc(failures, wasInterrupted); first >= 0 {
		explained = append(explained, failures[first])
	}
	explained = explained[:min(len(explained), explainedFailures)]
	for _, key := range explained {
		var own diag.Diagnostics
		r.Report(&own, nil, results[key].Err)
		for _, problem := range own {
			diags.Append(diag.WithPath(path.Root("hosts").AtMapKey(key), problem))
		}
	}
	if len(failures) > 1 {
		diags.AddError(fmt.Sprintf("%d of %d hosts are not ready", len(failures), len(results)),
			fmt.Sprintf("They are %s. Errors are shown for %d of them. Applying again waits again, and starts no install.",
				strings.Join(failures, ", "), len(explained)))
	}
	return failures
}

// Read asks nothing: a wait that has ended stays ended.
func (r *hostsReadyResource) Read(context.Context, resource.ReadRequest, *resource.ReadResponse) {}

func (r *hostsReadyResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {
}
