//! State that each of rayon's threads keeps for itself.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A `T` for each thread of the current pool, made on first use.
///
/// A thread that waits on rayon takes up other jobs in the meantime, so it can enter [`Self::with`]
/// again before it has left. It then gets another `T`, so there can be more states than threads.
#[derive(Debug)]
pub struct PerWorker<T> {
    /// The first is shared by all threads outside the pool.
    threads: Vec<SpareStates<T>>,
}

/// The states of one thread that are not in use. They are boxed so that taking one moves only a pointer.
#[derive(Debug, Default)]
struct SpareStates<T>(Mutex<Vec<Box<T>>>);

impl<T> SpareStates<T> {
    fn lock(&self) -> MutexGuard<'_, Vec<Box<T>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A state that is in use. It goes back when this is dropped, so not even a panic loses it.
struct Loan<'a, T> {
    state: Option<Box<T>>,
    owner: &'a SpareStates<T>,
}

impl<T> Drop for Loan<'_, T> {
    fn drop(&mut self) {
        self.owner.lock().extend(self.state.take());
    }
}

impl<T: Default> Default for PerWorker<T> {
    fn default() -> Self {
        Self { threads: (0..=rayon::current_num_threads()).map(|_| SpareStates::default()).collect() }
    }
}

impl<T: Default> PerWorker<T> {
    /// Runs `work` with a state of this thread. No lock is held meanwhile, so `work` may use rayon.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let index = rayon::current_thread_index().map_or(0, |index| (index + 1) % self.threads.len());
        let owner = &self.threads[index];
        let state = owner.lock().pop();
        let mut loan = Loan { state, owner };
        work(loan.state.get_or_insert_with(Box::default))
    }

    /// Returns the states that were made. Which thread did what varies, so neither their number nor
    /// their order may matter to a result.
    pub fn into_states(self) -> Vec<T> {
        let boxes = self.threads.iter().flat_map(|spare| std::mem::take(&mut *spare.lock()));
        boxes.map(|state| *state).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_gets_its_state_again() {
        let workers = PerWorker::<Vec<u8>>::default();
        workers.with(|state| state.push(1));
        workers.with(|state| state.push(2));
        assert_eq!(workers.into_states(), [[1, 2]]);
    }

    #[test]
    fn a_thread_that_enters_twice_gets_a_second_state() {
        let workers = PerWorker::<Vec<u8>>::default();
        for _ in 0..2 {
            workers.with(|outer| {
                outer.push(1);
                workers.with(|inner| inner.push(2));
            });
        }
        let mut states = workers.into_states();
        states.sort();
        assert_eq!(states, [[1, 1], [2, 2]]);
    }

    #[test]
    fn a_panic_loses_no_state() {
        let workers = PerWorker::<Vec<u8>>::default();
        workers.with(|state| state.push(1));
        assert!(std::panic::catch_unwind(|| workers.with(|_| panic!("on purpose"))).is_err());
        assert_eq!(workers.into_states(), [[1]]);
    }
}
