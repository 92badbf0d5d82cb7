package standin

import (
	"net/http"
	"slices"
	"time"
)

const customCron = "custom cron"

func init() {
	const nested = "organizations/:organization_id/sync_plans"
	declareKatello(katelloKind{
		kind: kind{
			route: syncPlans, name: "sync_plan", columns: words("organization_id name description interval sync_date enabled cron_expression"),
			defaults: object{"enabled": true}, required: words("organization_id name"), unique: words("name"), uniqueWithin: words("organization_id"),
			prepare: prepareSyncPlan,
			validate: func(_ *call, draft, _ *record, found *problems) {
				found.addIf(!slices.Contains([]string{"hourly", "daily", "weekly", customCron}, draft.text("interval")), "interval", isNotListed)
				found.addIf(draft.text("interval") != customCron && !blank(draft.get("cron_expression")), "base",
					"Custom cron expression only needs to be set for interval value of custom cron")
			},
			destroy: func(c *call, r *record) *reply {
				for _, product := range c.where(products, "sync_plan_id", r.id) {
					product.set("sync_plan_id", nil)
				}
				return nil
			},
		},
		collections: words(nested), members: words("sync_plans " + nested), deleted: &reply{status: http.StatusNoContent},
		searched: words("name organization_id interval enabled"),
		view: func(c *call, r *record) object {
			return c.columnsOf(r, "organization_id name description interval sync_date enabled cron_expression").without("organization").
				with(object{"products": allInBrief(c.where(products, "sync_plan_id", r.id), "id name label")})
		},
	})
	handleKatello("GET sync_plans", "view_sync_plans", katelloKinds[syncPlans].index)
	for action, adds := range map[string]bool{"add_products": true, "remove_products": false} {
		handleMember("PUT "+nested+"/:id/"+action, "edit_sync_plans", syncPlans, func(c *call, r *record) *reply {
			for _, product := range c.all(products) {
				switch {
				case !slices.Contains(asIDs(c.body["product_ids"]), product.id):
				case adds:
					product.set("sync_plan_id", r.id)
				case product.get("sync_plan_id") == r.id:
					product.set("sync_plan_id", nil)
				}
			}
			return c.katelloShow(r)
		})
	}
}

func prepareSyncPlan(c *call, draft, old *record, in object) *reply {
	start, isTime := asTime(draft.get("sync_date")).(time.Time)
	if !isTime {
		return c.raised("Date format is incorrect.")
	}
	draft.set("sync_date", start.Format("2006-01-02 15:04:05 -0700"))
	if draft.text("interval") != customCron && (old == nil && draft.get("cron_expression") != nil || old.text("interval") == customCron) {
		draft.set("cron_expression", "")
	}
	// A new schedule is a new recurring logic, which starts enabled.
	if old != nil && !in.has("enabled") && draft.differs(old, "interval", "sync_date", "cron_expression") {
		draft.set("enabled", true)
	}
	return nil
}
