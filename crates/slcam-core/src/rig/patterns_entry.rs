//! A rig file's `patterns`: the name of a set, or a list of groups.

use serde::Deserialize;
use serde::de::value::{SeqAccessDeserializer, StrDeserializer};

use crate::file::{Problem, yaml};
use crate::geometry::Size;
use crate::pattern::{Group, PatternSet};
use crate::projector::{NamedPatterns, ProjectorConfig};

#[derive(Clone, Debug)]
pub(super) enum Patterns {
    Named(NamedPatterns),
    Listed(Vec<Group>),
}

/// The patterns that such an entry's text stands for, on a video projector that slcam does not drive itself.
pub fn parse_patterns(text: &str, projector: Size, both_axes: bool) -> Result<PatternSet, Problem> {
    let config = ProjectorConfig::Video { display: None, output: None, settle_ms: 0.0, gamma: 1.0 };
    let groups = match yaml::parse(text)? {
        Patterns::Named(name) => name.groups(&config, projector),
        Patterns::Listed(groups) => groups,
    };
    PatternSet::new(projector, groups)
        .and_then(|patterns| if both_axes { patterns.on_both_axes() } else { Ok(patterns) })
        .map_err(Problem::content)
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
