//! State that each of rayon's threads keeps for itself.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// One `T` for each thread of the current pool, made on first use.
#[derive(Debug)]
pub struct PerWorker<T>(Vec<Mutex<Option<T>>>);

impl<T: Default> Default for PerWorker<T> {
    fn default() -> Self {
        Self((0..=rayon::current_num_threads()).map(|_| Mutex::new(None)).collect())
    }
}

impl<T: Default> PerWorker<T> {
    /// Runs `work` with this thread's state. It must not itself wait on rayon.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        work(self.lock().get_or_insert_with(T::default))
    }

    fn lock(&self) -> MutexGuard<'_, Option<T>> {
        let index = rayon::current_thread_index().map_or(0, |index| (index + 1) % self.0.len());
        self.0[index].lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The states that were made. Which thread did what varies, so their order must not matter.
    pub fn into_states(self) -> Vec<T> {
        self.0
            .into_iter()
            .filter_map(|state| state.into_inner().unwrap_or_else(PoisonError::into_inner))
            .collect()
    }
}
