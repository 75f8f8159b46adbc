//! The parts of the language that no step type owns.

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::Deserialize;

use super::{Field, Fields};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Language {
    pub suite: Field,
    /// The fields that every step has.
    pub step: Fields,
    pub(crate) target: Field,
    pub(crate) compose_config: Field,
    /// For each part of `${conn:name.part}`, the dependency kinds that have it.
    connection_parts: IndexMap<String, Vec<String>>,
    pub(crate) seeded_kinds: Vec<String>,
}

impl Language {
    pub fn get() -> &'static Self {
        static LANGUAGE: LazyLock<Language> = LazyLock::new(|| {
            serde_yaml::from_str(include_str!("language.yaml"))
                .expect("the description of the language is well formed")
        });
        &LANGUAGE
    }

    pub(crate) fn connection_parts(&self, kind: &str) -> impl Iterator<Item = &str> {
        let parts = self.connection_parts.iter();
        parts
            .filter(move |(_, kinds)| kinds.iter().any(|known| known == kind))
            .map(|part| &**part.0)
    }
}
