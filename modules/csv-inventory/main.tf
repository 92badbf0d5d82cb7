# Reads a spreadsheet's CSV export into the machines of the rack module.

terraform {
  required_version = ">= 1.5"
}

variable "csv" {
  description = <<-EOT
    The text of the inventory. Its header row needs the columns Name, MAC and BMC, and may have Release, Serial, IP,
    Interface, Host group and BMC credentials. Other columns, rows with none of these filled in, and titles are ignored.
  EOT
  type        = string
  nullable    = false
}

locals {
  # Headings, in lower case and without spaces or punctuation.
  headings = {
    name            = ["name", "host", "hostname"]
    mac             = ["mac", "macaddress"]
    bmc_address     = ["bmc", "bmcaddress", "bmcip", "bmcipaddress", "bmcurl"]
    bmc_credentials = ["bmccredentials"]
    serial          = ["serial", "serialnumber", "serialno", "sn", "servicetag"]
    release         = ["release"]
    ip              = ["ip", "ipaddress"]
    interface       = ["interface"]
    hostgroup       = ["hostgroup"]
  }
  required            = ["name", "mac", "bmc_address"]
  attribute_of        = { for heading, attributes in transpose(local.headings) : heading => attributes[0] }
  heading_punctuation = "/[^\\pL\\pN]/"

  # csvdecode takes only commas, and rejects titles, short rows and empty headings.
  text       = "${replace(replace(var.csv, "/\\p{Cf}/", ""), "/\\r\\n?/", "\n")}\n"
  separators = [",", ";", "\t", "|"]
  cells      = [for separator in local.separators : " *(?:\"(?:[^\"]|\"\")*\" *|[^\" ${separator}\\n][^${separator}\\n]*)?"]
  lines      = [for index, separator in local.separators : regexall("(?:${local.cells[index]}[${separator}])*${local.cells[index]}\\n", local.text)]
  tables = [
    for index, separator in local.separators : [
      for line in local.lines[index] : [
        for match in regexall("(${local.cells[index]})[${separator}\\n]", line) :
        trimspace(try(replace(regex("(?s)^ *\"(.*)\" *$", match[0])[0], "\"\"", "\""), match[0]))
      ]
    ]
  ]

  # The header is the first row to have the required headings, under whichever separator gives it them.
  headers = [
    for candidate in flatten([
      for table_index, table in local.tables : [
        for row_index, row in table : {
          table      = table_index
          row        = row_index
          attributes = [for cell in row : lookup(local.attribute_of, replace(lower(cell), local.heading_punctuation, ""), "")]
        } if length(row) >= length(local.required)
      ]
    ]) : candidate if length(setsubtract(local.required, candidate.attributes)) == 0
  ]
  header      = try(local.headers[0], { table = 0, row = length(local.tables[0]), attributes = [] })
  header_rows = [for header in local.headers : header.row if header.table == local.header.table]
  columns     = { for index, attribute in local.header.attributes : attribute => index... if attribute != "" }

  rows_below_header = [
    for index, row in local.tables[local.header.table] : {
      number   = index + 1
      overflow = length(compact([for column, cell in row : cell if column >= length(local.header.attributes)])) > 0
      cells    = { for attribute in keys(local.headings) : attribute => try(coalesce(row[local.columns[attribute][0]]), null) }
    } if index > local.header.row && !contains(local.header_rows, index)
  ]
  rows         = [for row in local.rows_below_header : row if row.overflow || length(compact(values(row.cells))) > 0]
  rows_by_name = { for row in local.rows : lower(row.cells.name) => row... if row.cells.name != null }

  problems = concat(
    length(local.headers) == 0 ? ["No row has the headings Name, MAC and BMC."] : [],
    join("", local.lines[local.header.table]) != local.text ? ["A cell starts with a quote and does not end with one."] : [],
    # An empty rack would remove every host from Foreman.
    length(local.headers) > 0 && length(local.rows) == 0 ? ["There is no machine below the header."] : [],
    [
      for attribute, indexes in local.columns :
      "Columns ${join(" and ", [for index in indexes : index + 1])} each give the ${attribute}. Rename all but one." if length(indexes) > 1
    ],
    [
      for header in local.headers : "Row ${header.row + 1} is a header with other columns than row ${local.header.row + 1}. Make one table of them."
      if header.table == local.header.table && { for index, attribute in header.attributes : attribute => index... if attribute != "" } != local.columns
    ],
    [for row in local.rows : "Row ${row.number} has more cells than the header. Put a value that holds the separator in quotes." if row.overflow],
    flatten([
      for row in local.rows : [for attribute in local.required : "Row ${row.number} has no ${attribute}." if row.cells[attribute] == null]
    ]),
    [for name, rows in local.rows_by_name : "Rows ${join(" and ", rows[*].number)} have the same name, ${name}." if length(rows) > 1],
  )
}

output "machines" {
  description = "The machines, by their name in lower case. An empty cell is null."
  value = {
    for name, rows in local.rows_by_name :
    name => { for attribute, value in rows[0].cells : attribute => value if attribute != "name" }
  }

  precondition {
    condition     = length(local.problems) == 0
    error_message = join("\n", concat(["The inventory cannot be used."], local.problems))
  }
}
