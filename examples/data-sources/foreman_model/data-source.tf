data "foreman_model" "r650" {
  name = "PowerEdge R650"
}
