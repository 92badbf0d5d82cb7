package foreman

import (
	"encoding/json"
	"time"
)

// Time is a moment as Foreman shows it, to the second. The zero value means never.
type Time struct{ time.Time }

// UnmarshalJSON reads the forms that Foreman uses: UTC, or the account's own zone.
func (t *Time) UnmarshalJSON(data []byte) error {
	var text string
	err := json.Unmarshal(data, &text)
	if err != nil || text == "" {
		return err
	}
	for _, layout := range []string{"2006-01-02 15:04:05 UTC", "2006-01-02 15:04:05 -0700", time.RFC3339} {
		var parsed time.Time
		parsed, err = time.Parse(layout, text)
		if err == nil {
			t.Time = parsed.UTC()
			return nil
		}
	}
	return err
}
