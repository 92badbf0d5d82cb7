package standin

func init() {
	declareTaxonomy("organization", "locations", 10)
	declareTaxonomy("location", "organizations", 20)
}

func declareTaxonomy(name, counterpart string, priority int) {
	declare(kind{
		route: name + "s", name: name, table: "taxonomies", tree: true,
		columns: words("name description"), required: words("name"), unique: words("name"), brief: words("id name title description"),
		links: append(words("users smart_proxies subnets compute_resources media ptables provisioning_templates "+
			"domains realms hostgroups"), counterpart),
		parameters: &parameterLevel{name + "_parameters_attributes", name, priority},
		show: func(c *call, r *record, view object) {
			countHosts(c, r, view)
			view["select_all_types"] = []string{}
			if !c.options.WithoutPuppet {
				view["deprecations"] = object{"environments": "Environments got deprecated from this endpoint."}
			}
		},
		row: func(_ *call, _ *record, row object) { row["ignore_types"] = []string{} },
	})
}
