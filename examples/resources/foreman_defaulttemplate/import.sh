# The operating system (id or title), then the template kind's name or the record's id.
terraform import foreman_defaulttemplate.kickstart 'Rocky 9/provision'
