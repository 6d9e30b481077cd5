// Package chaos crashes the operator at every point of each lifecycle, and runs it through seeded storms of faults.
// `make test` runs a short form, `make test-full` a middle one and `make chaos` the long one.
//
// This page says what the crash tests and the storms hold the operator to.
//
// `make chaos` crashes the operator before and after every call and write of each lifecycle, and runs 1,000 seeded
// storms with 30% of calls failing. CI crashes it after each write, once or again and again (only the latter where it
// drains real pods or stages a change), and runs eight storms and a short one against the built manager.
//
// A storm mixes edits, rolls, schedules, overrides, limits, pauses, guests and subscription pools, and it replaces,
// strips, copies and restores the objects. Half of the storms also give values of ACK's replies in another type. Rules
// that share no code with the planner judge every write: none passes a limit, a pause, a freeze or a budget, and none
// touches what the object does not own. When the faults stop, everything must converge and rest. A `plan` of the
// applied manifests must then show no change, and `cost` must count every node.
//
// One storm in eight has the real scheduler, with headroom, a Deployment under a budget, and another that is tied to
// one pool, at times by a large request or a zonal volume. Its rolls meet new nodes that have no network, keep a
// start-up taint, crash the pods or are too small, and marks that a person has made. These further rules apply:
//
//   - When a batch closes or a failed one has been undone, each workload has the Ready pods that it had before. Only
//     the storm's own orders excuse a loss, such as a cut, a reclaimed node or a roll that does not verify.
//   - A roll fails over its nodes or pods only if the storm gave it cause.
//   - A drained node is out of load balancers for the delay before it goes.
//   - No mark of the operator's is left in the end, and no person's mark is removed.
//
// Those storms, and as many with no workload cluster, end with a pool that repairs its nodes while they die and
// recover, in a freeze or with a template that cannot join. It may lose only nodes that have been dead for long
// enough, pay for one extra node at most, and must name the dead ones truly. The storms with pods then replace a pool,
// at times going back or deleting it early, and its pods must have a node throughout; a quarter of all storms stage
// changes through two clusters instead, where no value may pass before its soak and no revert may wait. In every storm
// the history must end with nothing in progress, and show drift only where the console was used.
//
// # Unexpected replies
//
// A test tells the life of a fleet on the simulator, through edits, a cut, a roll, an upgrade and deletions. At each
// new decision it spoils the values of ACK's replies one at a time, as another type, null or absent, and compares the
// operator's plan with the true one. CI spoils every value once and a seeded share again at later decisions; `make
// chaos` spoils every value at every decision. Half of the fault storms also meet values of another type, for up to
// two minutes at a time.
//
// # Running them
//
// `make test` passes `-short`. That tries a sixth of a property's seeds (at least two), leaves out the second run with
// the simulator's switches flipped, and crashes each lifecycle after every third write, in one run. Unless it is
// narrowed, it also skips three in four of the tests that use test/rig. Run `make test-full` before you send a change
// to how the operator meets ACK.
//
// `make chaos` takes hours on two cores. SEEDS=100 runs fewer storms, but still makes some 4,000 crash runs.
// `go test ./test/chaos -every-point -run 'ACrash/edit_a_pool/back_at/7$'` repeats one crash.
//
// `go test ./test/chaos -run Storm -first-seed 2 -seeds 1 -v -stories` tells what one storm did. Seeds that leave 2
// when divided by 8 have real pods, and also print how often each rule about pods had something to judge.
//
// CI runs `make test-full` for the packages that have such variants, and `make test RACE=1` for the others and for
// the few concurrent tests among the first.
package chaos
