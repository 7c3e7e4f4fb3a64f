//! Options that belong to a single format, kept by their type.

use std::any::Any;
use std::fmt::Debug;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

/// A struct of options that one format defines in its own module.
pub trait OptionsOfFormat: Any + Debug + Send + Sync + RefUnwindSafe {}

/// Holds at most one value of each type of options, so that a format can have options which no
/// shared type has to list.
#[derive(Clone, Debug, Default)]
pub struct FormatOptions {
    values: Vec<Arc<dyn OptionsOfFormat>>,
}

impl FormatOptions {
    /// Sets a format's options, in place of any that were set before.
    pub fn set<T: OptionsOfFormat>(&mut self, options: T) {
        self.values.retain(|value| downcast::<T>(value.as_ref()).is_none());
        self.values.push(Arc::new(options));
    }

    /// Returns a format's options, or their defaults if none were set.
    pub fn get<T: OptionsOfFormat + Clone + Default>(&self) -> T {
        self.values.iter().find_map(|value| downcast(value.as_ref())).cloned().unwrap_or_default()
    }
}

fn downcast<T: Any>(value: &dyn OptionsOfFormat) -> Option<&T> {
    (value as &dyn Any).downcast_ref()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Clone, Debug, Default, PartialEq)]
    struct Width(u32);
    impl OptionsOfFormat for Width {}

    #[derive(Clone, Debug, Default, PartialEq)]
    struct Height(u32);
    impl OptionsOfFormat for Height {}

    #[test]
    fn each_type_keeps_its_last_value() {
        let mut options = FormatOptions::default();
        options.set(Width(1));
        assert_eq!(options.get::<Height>(), Height(0));
        options.set(Height(2));
        options.set(Width(3));
        assert_eq!(options.get::<Width>(), Width(3));
        assert_eq!(options.get::<Height>(), Height(2));
    }
}
