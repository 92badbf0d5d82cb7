package acceptance

import (
	"os"
	"testing"

	"terraform-provider-foreman/internal/acctest"
)

func TestMain(m *testing.M) { os.Exit(acctest.Main(m, nil)) }
