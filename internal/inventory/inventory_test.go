package inventory

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// read writes out the MACs that the tests abbreviate as m1 and m2.
func read(text string, columns map[string]Attribute) (Inventory, error) {
	return Read(strings.NewReplacer("m1", "00-00-5E-00-53-01", "m2", "00005e005302").Replace(text), columns)
}

func TestWhatSpreadsheetsSaveIsRead(t *testing.T) {
	const clean = "name,mac,bmc,release\na,m1,b1,\nb,m2,b2,r \"2\"\n"
	want := map[string]Machine{
		"a": {map[Attribute]string{Name: "a", MAC: "00:00:5e:00:53:01", BMCAddress: "b1"}, map[string]string{}},
		"b": {map[Attribute]string{Name: "b", MAC: "00:00:5e:00:53:02", BMCAddress: "b2", Release: `r "2"`}, map[string]string{}},
	}
	for name, text := range map[string]string{
		"clean":            clean,
		"BOM and CRLF":     "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"no final newline": strings.TrimSpace(clean),
		"semicolons":       "sep=;\n" + strings.ReplaceAll(clean, ",", ";"),
		"tabs":             "name\tnotes\tmac\tbmc\trelease\na\t\tm1\tb1\t\nb\t\tm2\tb2\tr \"2\"\n",
		"title":            "\"Rack 7,,,\nName\n\n" + clean,
		"blank rows":       strings.ReplaceAll(clean, "\n", "\n,,,\n \n\n"),
		"empty columns":    strings.ReplaceAll(clean, "\n", ",,\n"),
		"padding":          strings.ReplaceAll(clean, ",", "\u00a0, "),
		"repeated header":  clean + "Name,MAC,BMC,Release\n",
		"short row":        strings.Replace(clean, "b1,", "b1", 1),
		"other headings":   "BMC IP,Release,MAC_Address,Host Name\nb1,,m1,A\nb2,r \"2\",m2,B\n",
		"quotes and notes": "\"name\",notes,mac,bmc,release\n\"a\",\"x, y\nz\",m1,b1,\"\"\n,spare,,,\nb,,m2, \"b2\" ,\"r \"\"2\"\"\"\n",
	} {
		if got, err := read(text, nil); err != nil || !reflect.DeepEqual(got.Machines, want) {
			t.Errorf("%s: read %v (%v)", name, got.Machines, err)
		}
	}
}

func TestInvisibleCharactersGoUnlessTheyJoinLetters(t *testing.T) {
	got, err := read("name,mac,bmc,comment\na\u200b1\u200d,m1,b1,x\u200dy\n", nil)
	if comment := got.Machines["a1"].Values[Comment]; comment != "x\u200dy" {
		t.Errorf("read %v (%v)", got.Machines, err)
	}
}

func TestEachEncodingGivesTheSameText(t *testing.T) {
	// The first letter that tells the encodings apart comes late.
	text := strings.Repeat("name,mac,bmc\r\n", 200) + "Zürich – €"
	for _, saved := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, charmap.Windows1252,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		content, err := saved.NewEncoder().Bytes([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Decode(content); got != text {
			t.Errorf("%v: read %q (%v)", saved, strings.TrimLeft(got, "name,cb\r\n"), err)
		}
	}
}

func TestHeadingsThatPeopleUse(t *testing.T) {
	for want, headings := range map[Attribute][]string{
		Name:       {"Hostname", "Server", "Node name", "FQDN"},
		MAC:        {"PXE MAC", "Boot MAC address", "NIC1 MAC"},
		BMCAddress: {"iDRAC IP", "iDRAC9", "iLO", "iLO 5 address", "IPMI IP address", "XCC IP", "CIMC", "iRMC hostname", "OOB IP", "Redfish URL"},
		Serial:     {"Serial Num", "S/N", "Service Tag"},
		IP:         {"Static IP", "IPv4 address"},
		Hostgroup:  {"Group", "Host group"},
		"":         {"iDRAC MAC", "BMC MAC", "BMC password", "iLO user", "Management IP", "Power", "Notes", "Switch IP"},
	} {
		for _, heading := range headings {
			got := slices.Collect(maps.Keys(columnsOf([]string{heading}, nil)))
			if want == "" && len(got) > 0 || want != "" && !slices.Equal(got, []Attribute{want}) {
				t.Errorf("%q gives %q, want %q", heading, got, want)
			}
		}
	}
}

func TestTheMapOutranksKnownHeadingsAndUnusedColumnsAreNamed(t *testing.T) {
	got, err := read("Asset,Name,MAC,BMC,iDRAC IP,Role,Notes,,\na,Web server,m1,b1,b9,web,x,y,\n",
		map[string]Attribute{"asset": Name, "Role": "parameters.role", "Notes": Ignore, "Gone": Ignore})
	want := Inventory{
		Machines: map[string]Machine{"a": {map[Attribute]string{Name: "a", MAC: "00:00:5e:00:53:01", BMCAddress: "b1"}, map[string]string{"role": "web"}}},
		Unused:   []string{`"Name"`, `"iDRAC IP"`, "column 8, which has no heading"},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("read %v (%v)", got, err)
	}
	if _, err := read("name,mac,bmc\na,m1,b1\n", map[string]Attribute{"Tag": Serial}); err == nil || !strings.Contains(err.Error(), `no heading "Tag"`) {
		t.Errorf("a heading that the sheet lacks gave %v", err)
	}
	if _, err := ParseAttribute("serail"); err == nil {
		t.Error("a misspelt attribute passed")
	}
}

func TestWhatIsAmbiguousIsRefused(t *testing.T) {
	for want, text := range map[string]string{
		"No row has the headings Name, MAC and BMC":                   "a,m1,b1,secret\n",
		`no heading BMC. Add that column, or map one of "Lights-out"`: "Rack 7\nname;mac;Lights-out\na;m1;b1\n",
		"There is no machine below the header":                        "name,mac,bmc\n,,\n",
		"Columns 1 and 4 each give the name":                          "name,mac,bmc,host\na,m1,b1,c\n",
		"Row 2 has more cells than the header":                        "name,notes,mac,bmc\na,x, y,m1,b1\n",
		"Row 3 is a header with other columns":                        "name,mac,bmc,release\na,m1,b1,1\nname,mac,bmc,notes\nb,m2,b2,spare\n",
		"Row 4 has no mac":                                            "name,mac,bmc,notes\na,m1,b1,\"x\ny\"\n\nb,,b2,secret\n",
		"Row 2 has no name":                                           "name,mac,bmc\n,m1,b1\n",
		"Rows 2 and 3 have the same name, a":                          "name,mac,bmc\na,m1,b1\nA ,m2,b2\n",
		"Rows 2 and 3 have the same mac":                              "name,mac,bmc\na,m1,b1\nb,00005e005301,b2\n",
		"Row 2 has a cell that starts with a quote":                   "name,mac,bmc,notes\na,m1,b1,\"secret\nb,m2,b2,\n",
		"Row 3 has a cell that starts with a quote":                   "name,mac,bmc,size,notes\n\na,m1,b1,19\",\"x\nb,m2,b2,,\n",
		`Row 2, mac: "5.25401E+11" is not a MAC`:                      "name,mac,bmc\na,5.25401E+11,b1\n",
		"Row 2, bmc_address: a BMC address must not hold":             "name,mac,bmc\na,m1,root:secret@b1\n",
		`Row 2, ip: "DHCP" is not an IPv4 address`:                    "name,mac,bmc,ip\na,m1,b1,DHCP\n",
		"not a text file":                                             "PK\x03\x04\x14\x00",
	} {
		if _, err := read(text, nil); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("want an error with %q and no password, got %v", want, err)
		}
	}
}

func TestAFileThatEndsInsideARowIsRefused(t *testing.T) {
	const start = "name,mac,bmc,ip,release\na,m1,b1,,\n"
	for text, isCut := range map[string]bool{
		start + "b,m2,b":                                 true,
		start + "b,m2,b2,198.51.100.1":                   true,
		start + "b,m2,b2,198.51.100.1\n":                 false,
		start + "b,m2,b2,,":                              false,
		start + "b,m2,b2,,\n ":                           false,
		"name,mac,bmc,ip,release\na,m1,b1\nb,m2,b2":      false,
		"name,mac,bmc,notes\na,m1,b1,\nb,m2,b2,spare\n,": false,
	} {
		if _, err := read(text, nil); (err != nil) != isCut || isCut && !strings.Contains(err.Error(), "ends in the middle of row 3") {
			t.Errorf("%q gave %v", text, err)
		}
	}
}
