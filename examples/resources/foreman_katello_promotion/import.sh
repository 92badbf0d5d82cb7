# By the ids of the content view and the lifecycle environment.
terraform import foreman_katello_promotion.production 5/3
