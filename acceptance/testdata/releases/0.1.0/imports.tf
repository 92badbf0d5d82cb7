import {
  to = foreman_host.imported
  id = "node07"
}
