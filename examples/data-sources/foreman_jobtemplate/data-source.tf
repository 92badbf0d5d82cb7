data "foreman_jobtemplate" "harden" {
  name = "Harden"
}
