resource "foreman_jobtemplate" "harden" {
  name         = "Harden"
  job_category = "Site"
  template     = "harden --profile <%= shell_escape(input('profile')) %> --key <%= shell_escape(input('key')) %>"

  template_inputs {
    name     = "profile"
    required = true
  }

  template_inputs {
    name         = "key"
    hidden_value = true
  }
}
