//! A rig file's `patterns`: the name of a set, or a list of groups.

use serde::Deserialize;
use serde::de::value::{SeqAccessDeserializer, StrDeserializer};

use crate::pattern::Group;
use crate::projector::NamedPatterns;

#[derive(Clone, Debug)]
pub(super) enum Patterns {
    Named(NamedPatterns),
    Listed(Vec<Group>),
}

impl Default for Patterns {
    fn default() -> Self {
        Self::Named(NamedPatterns::default())
    }
}

// An untagged enum would hide what is wrong with a group.
impl<'de> Deserialize<'de> for Patterns {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Visitor)
    }
}

struct Visitor;

impl<'de> serde::de::Visitor<'de> for Visitor {
    type Value = Patterns;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("`patterns` to be `fast`, `precise`, `shiny` or a list of groups")
    }

    fn visit_str<E: serde::de::Error>(self, name: &str) -> Result<Patterns, E> {
        NamedPatterns::deserialize(StrDeserializer::new(&name.to_lowercase())).map(Patterns::Named)
    }

    fn visit_seq<A: serde::de::SeqAccess<'de>>(self, groups: A) -> Result<Patterns, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(groups)).map(Patterns::Listed)
    }
}
