package webhook

// Wake makes this process's sender read the webhooks again. Call it after committing a
// transaction in which they were changed, since the sender cannot see the change before that.
func (s *Service) Wake() { s.orders.ring() }
