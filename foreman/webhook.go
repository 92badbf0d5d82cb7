package foreman

import "context"

// WebhookEvents lists the events that a webhook can subscribe to, without the suffix that Foreman adds to them.
func (c *Client) WebhookEvents(ctx context.Context) ([]string, error) {
	return get[[]string](ctx, c, route("webhooks", "events"), nil)
}
