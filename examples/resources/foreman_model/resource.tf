resource "foreman_model" "r650" {
  name = "PowerEdge R650"
  info = "1U, two sockets"
}
