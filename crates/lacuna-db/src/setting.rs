//! Inputs that a project has one of.

/// Declares a salsa input that holds one value. `install` sets it only if it differs, since a
/// setter never compares, and `current` reads it once it has been installed.
#[macro_export]
macro_rules! setting {
    ($input:ident: $type:ty, $durability:ident) => {
        #[salsa::input(singleton)]
        struct $input {
            value: $type,
        }

        impl $input {
            fn install(db: &mut $crate::Database, new: $type) {
                let durability = salsa::Durability::$durability;
                match Self::try_get(db) {
                    None => _ = Self::builder(new).durability(durability).new(db),
                    Some(input) if *input.value(db) != new => {
                        use salsa::Setter;
                        _ = input.set_value(db).with_durability(durability).to(new);
                        db.note_wide_change();
                    }
                    Some(_) => {}
                }
            }

            fn current(db: &dyn $crate::Db) -> &$type {
                Self::get(db).value(db)
            }
        }
    };
}
