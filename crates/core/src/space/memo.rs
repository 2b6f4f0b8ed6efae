//! Keeps what is slow to compute from one position of a puzzle to the next.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};

type Entry = Box<dyn Any + Send + Sync>;

/// The latest value of each type, with the key for which it was made. Clones share them.
#[derive(Clone, Default)]
pub struct Memo(Arc<Mutex<HashMap<TypeId, Entry>>>);

impl Memo {
    /// The value for `key`. A value for another key is dropped before `make` is called.
    pub fn try_get<K, T, E>(&self, key: K, make: impl FnOnce() -> Result<T, E>) -> Result<Arc<T>, E>
    where
        K: PartialEq + Send + Sync + 'static,
        T: Send + Sync + 'static,
    {
        let entries = || self.0.lock().expect("nothing panics under the lock");
        let id = TypeId::of::<T>();
        if let Some((known, value)) =
            entries().get(&id).and_then(|entry| entry.downcast_ref::<(K, Arc<T>)>())
            && *known == key
        {
            return Ok(Arc::clone(value));
        }
        entries().remove(&id);
        let value = Arc::new(make()?);
        entries().insert(id, Box::new((key, Arc::clone(&value))));
        Ok(value)
    }

    pub fn get<K, T>(&self, key: K, make: impl FnOnce() -> T) -> Arc<T>
    where
        K: PartialEq + Send + Sync + 'static,
        T: Send + Sync + 'static,
    {
        let Ok(value) = self.try_get(key, || Ok::<T, Infallible>(make()));
        value
    }
}
