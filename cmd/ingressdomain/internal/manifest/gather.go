package manifest

import "runtime"

// step adds one piece of the input to a Set.
type step func(*Set)

func failure(err error) step {
	return func(s *Set) { s.Errors = append(s.Errors, err) }
}

// gather runs in parallel the steps that produce starts, because decoding YAML is most
// of a command's time. The result is as if they had run on s in order.
func (s *Set) gather(produce func(start func(step))) {
	pending := make(chan chan *Set, 4*runtime.GOMAXPROCS(0))
	go func() {
		defer close(pending)
		produce(func(run step) {
			done := make(chan *Set, 1)
			pending <- done
			go func() {
				part := s.part()
				run(part)
				done <- part
			}()
		})
	}()
	for done := range pending {
		s.add(<-done)
	}
}
