package inventory

import (
	"context"
	"os"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/internal/inventory"
	"terraform-provider-foreman/provider/internal/shared"
)

type inventoryDataSource struct{}

// NewDataSource returns the foreman_inventory data source.
func NewDataSource() datasource.DataSource { return inventoryDataSource{} }

type inventoryModel struct {
	CSV      types.String      `tfsdk:"csv"`
	Path     types.String      `tfsdk:"path"`
	Columns  map[string]string `tfsdk:"columns"`
	Machines types.Map         `tfsdk:"machines"`
}

const parametersKey = "parameters"

var headingsOf = map[inventory.Attribute]string{
	inventory.MAC:            "From MAC, MAC address, PXE MAC, Boot MAC or NIC1 MAC, as Foreman stores it. Format the column as text.",
	inventory.BMCAddress:     "From BMC, IPMI, Redfish, OOB, iDRAC, iLO, IMM, XCC, CIMC, iRMC, ILOM or iBMC, alone or with IP, address, URL or hostname.",
	inventory.BMCCredentials: "From BMC credentials: the name of a set in the provider's `bmc_credentials`.",
	inventory.Serial:         "From Serial, Serial number, Serial num, S/N or Service tag.",
	inventory.Release:        "From Release. Format the column as text, or 2026.10 becomes 2026.1.",
	inventory.IP:             "From IP, IP address, Static IP or Host IP.",
	inventory.Interface:      "From Interface or Boot interface.",
	inventory.Hostgroup:      "From Host group or Group.",
	inventory.Comment:        "From Comment.",
	inventory.Fingerprint:    "From Fingerprint or BMC fingerprint.",
	inventory.Replaces:       "From Replaces.",
	inventory.Power:          "Only from a column that `columns` names.",
}

func machineObject() schema.NestedAttributeObject {
	attributes := map[string]schema.Attribute{
		parametersKey: schema.MapAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: "From the columns that `columns` names."},
	}
	for _, attribute := range inventory.Attributes {
		attributes[string(attribute)] = schema.StringAttribute{Computed: true, MarkdownDescription: headingsOf[attribute]}
	}
	return schema.NestedAttributeObject{Attributes: attributes}
}

func (inventoryDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_inventory"
}

func (inventoryDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Reads a spreadsheet's CSV export into the `machines` of `modules/rack`. It asks no server.\n\n" +
			"The header needs a name (Name, Host, Hostname, Server, Node or FQDN), a MAC and a BMC. Case, spaces and punctuation in a heading do not matter. " +
			"Cells may be separated by commas, semicolons, tabs or bars. Titles above the header and blank rows are skipped. " +
			"A column that is not used gives a warning, and its cells reach neither the state nor a saved plan. " +
			"An incomplete row, a repeated name or MAC, a second header with other columns, or no machine at all is an error.",
		Attributes: map[string]schema.Attribute{
			"path": schema.StringAttribute{
				Optional: true, Validators: []validator.String{stringvalidator.ExactlyOneOf(path.MatchRoot("csv"))},
				MarkdownDescription: "The file, in UTF-8, Windows-1252 (Excel's plain CSV) or UTF-16 (its Unicode text). Give this or `csv`.",
			},
			"csv": schema.StringAttribute{Optional: true, Sensitive: true, MarkdownDescription: "The text itself. It is not stored, and reads as null."},
			"columns": schema.MapAttribute{
				Optional: true, ElementType: types.StringType,
				Validators: []validator.Map{mapvalidator.NoNullValues(), mapvalidator.ValueStringsAre(shared.ParsedBy(inventory.ParseAttribute)...)},
				MarkdownDescription: "What your own headings give: `name`, a key of `machines`, `parameters.NAME` for a host parameter, or `ignore`. " +
					"It outranks the known headings.",
			},
			"machines": schema.MapNestedAttribute{
				Computed: true, NestedObject: machineObject(),
				MarkdownDescription: "The machines, by their name in lower case. An empty cell is null.",
			},
		},
	}
}

func (inventoryDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	diags := &resp.Diagnostics
	var model inventoryModel
	diags.Append(req.Config.Get(ctx, &model)...)
	if diags.HasError() {
		return
	}
	source, subject := path.Root("csv"), "The inventory"
	if !model.Path.IsNull() {
		source, subject = path.Root("path"), "The inventory "+model.Path.ValueString()
	}
	found, err := model.read()
	if len(found.Unused) > 0 {
		diags.AddAttributeWarning(source, subject+" has columns that are not used: "+strings.Join(found.Unused, ", "),
			`Say what each gives, or that it gives nothing, as in columns = { "Asset tag" = "serial", "Notes" = "ignore" }.`)
	}
	if err != nil {
		diags.AddAttributeError(source, subject+" cannot be used", err.Error())
		return
	}
	// A sheet may have a column of passwords, which must reach neither the state nor a saved plan.
	model.CSV = types.StringNull()
	model.Machines = machinesValue(ctx, found.Machines, diags)
	diags.Append(resp.State.Set(ctx, model)...)
}

func (m inventoryModel) read() (inventory.Inventory, error) {
	text := m.CSV.ValueString()
	if !m.Path.IsNull() {
		content, err := os.ReadFile(m.Path.ValueString())
		if err != nil {
			return inventory.Inventory{}, err
		}
		text, err = inventory.Decode(content)
		if err != nil {
			return inventory.Inventory{}, err
		}
	}
	columns := map[string]inventory.Attribute{}
	for heading, attribute := range m.Columns {
		columns[heading] = inventory.Attribute(attribute)
	}
	return inventory.Read(text, columns)
}

func machinesValue(ctx context.Context, machines map[string]inventory.Machine, diags *diag.Diagnostics) types.Map {
	attributeTypes := map[string]attr.Type{}
	for key, attribute := range machineObject().Attributes {
		attributeTypes[key] = attribute.GetType()
	}
	elements := map[string]attr.Value{}
	for name, machine := range machines {
		parameters, problems := types.MapValueFrom(ctx, types.StringType, machine.Parameters)
		diags.Append(problems...)
		values := map[string]attr.Value{parametersKey: parameters}
		for _, attribute := range inventory.Attributes {
			values[string(attribute)] = shared.StringOrNull(machine.Values[attribute])
		}
		elements[name] = types.ObjectValueMust(attributeTypes, values)
	}
	return types.MapValueMust(types.ObjectType{AttrTypes: attributeTypes}, elements)
}
