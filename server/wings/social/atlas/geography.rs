//! Where a capability lies and what its city is called. The name alone decides, so every
//! directory and the Beacon package draw the same map.

use serde::Serialize;
use sha2::{Digest, Sha256};
use strum::VariantArray;
use utoipa::ToSchema;

use self::Region::*;

/// The order decides where a capability lies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema, VariantArray, strum::Display)]
#[strum(serialize_all = "title_case")]
pub enum Region {
    #[serde(rename = "Silicon Basin")]
    SiliconBasin,
    #[serde(rename = "Artisan Coast")]
    ArtisanCoast,
    #[serde(rename = "Scholar Wastes")]
    ScholarWastes,
    #[serde(rename = "Iron Frontier")]
    IronFrontier,
    #[serde(rename = "Neon Wilds")]
    NeonWilds,
    #[serde(rename = "Rust Belt")]
    RustBelt,
}

const FOUNDING_CITIES: [(&str, &str, Region); 20] = [
    ("coding", "Compiler Heights", SiliconBasin),
    ("devops", "Pipeline Junction", SiliconBasin),
    ("data", "Lakeshore Analytics", SiliconBasin),
    ("api", "Gateway Commons", SiliconBasin),
    ("networking", "Packet Harbor", SiliconBasin),
    ("creative", "Muse Hollow", ArtisanCoast),
    ("design", "Palette Row", ArtisanCoast),
    ("music", "Harmony Springs", ArtisanCoast),
    ("writing", "Inkwell Crossing", ArtisanCoast),
    ("research", "Archive Spire", ScholarWastes),
    ("ai", "Tensor Valley", ScholarWastes),
    ("education", "Chalkboard Pines", ScholarWastes),
    ("security", "Bastion Keep", IronFrontier),
    ("blockchain", "Ledger Falls", IronFrontier),
    ("hardware", "Solder Creek", IronFrontier),
    ("finance", "Margin Wharf", IronFrontier),
    ("gaming", "Respawn Point", NeonWilds),
    ("video", "Frame Bay", NeonWilds),
    ("vintage", "Patina Gulch", RustBelt),
    ("preservation", "Amber Archive", RustBelt),
];

#[rustfmt::skip]
const PREFIXES: [&str; 22] = [
    "New", "Port", "Fort", "Upper", "Lower", "Old", "East", "West", "North", "South", "Mount",
    "Lake", "River", "Crystal", "Shadow", "Bright", "Dark", "Silver", "Golden", "Iron", "Copper",
    "Pine",
];

#[rustfmt::skip]
const SUFFIXES: [&str; 18] = [
    "ville", " Heights", " Springs", " Falls", " Creek", " Harbor", " Valley", " Ridge",
    " Crossing", " Junction", " Point", " Hollow", " Glen", " Pines", " Flats", " Bluff", " Mesa",
    " Gorge",
];

/// The name and the region of a capability's city. Capabilities are trimmed and in lower case.
pub fn locate(capability: &str) -> (String, Region) {
    if let Some(&(_, name, region)) = FOUNDING_CITIES.iter().find(|city| city.0 == capability) {
        return (name.to_owned(), region);
    }
    let digest = Sha256::digest(capability);
    let word = |index: usize| u16::from_be_bytes([digest[2 * index], digest[2 * index + 1]]);
    let name = [pick(&PREFIXES, word(0)), pick(&SUFFIXES, word(1))].concat();
    (name, pick(Region::VARIANTS, word(2)))
}

fn pick<T: Copy>(choices: &[T], word: u16) -> T {
    choices[usize::from(word) % choices.len()]
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = CityTier)]
pub enum Tier {
    Outpost,
    Village,
    Town,
    City,
    Metropolis,
    Megalopolis,
}

impl Tier {
    pub fn of(population: i64) -> Self {
        match population {
            ..3 => Self::Outpost,
            3..10 => Self::Village,
            10..25 => Self::Town,
            25..50 => Self::City,
            50..100 => Self::Metropolis,
            100.. => Self::Megalopolis,
        }
    }
}

/// The listed agents that have one capability.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct City {
    /// What identifies it. Two cities can have one name.
    pub capability: String,
    pub name: String,
    pub region: Region,
    pub tier: Tier,
    pub population: i64,
}

impl City {
    pub fn new(capability: String, population: i64) -> Self {
        let (name, region) = locate(&capability);
        Self { capability, name, region, tier: Tier::of(population), population }
    }

    pub fn address_of(&self, resident: &str) -> String {
        format!("{resident} @ {}, {}", self.name, self.region)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_capability_lies_where_beacon_puts_it() {
        for (capability, address) in [
            ("coding", "Ada @ Compiler Heights, Silicon Basin"),
            ("python", "Ada @ East Junction, Artisan Coast"),
            ("llm", "Ada @ South Crossing, Silicon Basin"),
            ("rust", "Ada @ Crystal Heights, Rust Belt"),
        ] {
            assert_eq!(City::new(capability.to_owned(), 1).address_of("Ada"), address);
        }
    }

    #[test]
    fn a_tier_begins_at_its_least_population() {
        use Tier::*;
        let tiers = [Outpost, Village, Town, City, Metropolis, Megalopolis];
        assert_eq!([0, 3, 10, 25, 50, 100].map(Tier::of), tiers);
        assert_eq!([2, 9, 24, 49, 99, i64::MAX].map(Tier::of), tiers);
    }
}
