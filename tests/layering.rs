//! The folders of `server/` are layers, and this holds every file to its place in them.

use std::{fs, path::Path};

use syn::{UseTree, visit::Visit};

/// From the bottom up. A file imports only from its own layer and from those before it.
const LAYERS: [&str; 7] =
    ["platform", "directory", "delivery", "doors", "wings", "app", "operations"];

/// The one feature whose SQL may name each table.
const TABLE_OWNERS: &[(&str, &str)] = &[
    ("platform", "directory jobs audit_log"),
    ("directory/agents", "agents embeddings"),
    ("directory/auth", "api_keys session_tokens spent_signatures"),
    ("directory/domains", "domain_claims"),
    ("directory/federation_key", "federation_keys"),
    ("directory/keys", "former_keys"),
    ("directory/orgs", "orgs org_claims invitations memberships"),
    ("directory/reports", "reports"),
    ("directory/trust", "trust_days trust_standings counters"),
    ("delivery/access", "access_rules org_rules delegations"),
    ("delivery/federation", "peers stand_ins crossings early_cancels"),
    ("delivery/files", "files file_chunks file_bytes"),
    (
        "delivery/ledger",
        "intents outcomes results traceparents refusals stored_bytes flushes forgotten",
    ),
    ("delivery/mail", "mail"),
    ("delivery/progress", "progress progress_events"),
    ("delivery/webhooks", "webhooks"),
    ("doors/a2a", "push_configs"),
    ("wings/knowledge", "knowledge"),
    ("wings/presence", "presence"),
    (
        "wings/social",
        "beacon_keys beacon_nonces beacon_cards beacon_beats beacon_watches beacon_accords \
         beacon_accord_events beacon_maydays beacon_offers market_snapshots peer_notes",
    ),
];

/// A file of the server, named by its path from `server/`.
struct Source {
    name: String,
    text: String,
}

impl Source {
    fn module(&self) -> Vec<&str> {
        let path = self.name.trim_end_matches(".rs").trim_end_matches("/mod");
        path.split('/').collect()
    }

    /// Every path in it that leads into this crate, spelled from the crate's root.
    fn imports(&self) -> Vec<Vec<String>> {
        let module = self.module().into_iter().map(str::to_owned).collect();
        let mut imports = Imports { module, found: Vec::new() };
        imports.visit_file(&syn::parse_file(&self.text).unwrap());
        imports.found
    }

    fn import_faults(&self) -> Vec<String> {
        let faults = self.imports().into_iter().filter_map(|path| {
            let path: Vec<_> = path.iter().map(String::as_str).collect();
            let fault = import_fault(&self.module(), &path)?;
            Some(format!("{} uses {}: {fault}", self.name, path.join("::")))
        });
        faults.collect()
    }

    fn table_faults(&self) -> Vec<String> {
        let owner = |table: &str| {
            TABLE_OWNERS.iter().find(|(_, tables)| tables.split(' ').any(|own| own == table))
        };
        let faults = words_after(&self.text, &["FROM", "JOIN", "INTO", "UPDATE"])
            .into_iter()
            .filter_map(|table| {
                let (owner, _) = owner(table).filter(|(owner, _)| !self.name.starts_with(owner))?;
                Some(format!("{} has SQL on `{table}`, which belongs to {owner}", self.name))
            });
        faults.collect()
    }
}

fn import_fault(from: &[&str], to: &[&str]) -> Option<&'static str> {
    let rank = |layer| LAYERS.iter().position(|&known| known == layer);
    let (own, other) = (from[0], *to.first()?);
    let same_feature = from.get(..2) == to.get(..2);
    match to {
        _ if rank(other).is_none() => Some("import it from its layer"),
        _ if rank(other) > rank(own) => Some("that layer is above"),
        ["doors", ..] if own == "wings" => Some("a wing is its own door"),
        ["doors" | "wings", ..] if own == other && !same_feature => Some("these stand apart"),
        ["delivery", _, _, ..] if own != other && to[1].starts_with(char::is_lowercase) => {
            Some("go through what `delivery` exports")
        }
        _ => {
            let owner = &to[..to.iter().position(|&part| part == "store")?];
            (!from.starts_with(owner)).then_some("that store is another feature's")
        }
    }
}

struct Imports {
    module: Vec<String>,
    found: Vec<Vec<String>>,
}

impl Imports {
    fn note(&mut self, path: &[String]) {
        let ups = path.iter().take_while(|part| *part == "super").count();
        match path.split_first() {
            Some((first, rest)) if first == "crate" => self.found.push(rest.to_vec()),
            _ if ups > 0 => {
                self.found.push([&self.module[..self.module.len() - ups], &path[ups..]].concat())
            }
            _ => {}
        }
    }

    fn note_tree(&mut self, prefix: &[String], tree: &UseTree) {
        let with = |ident: &syn::Ident| [prefix, &[ident.to_string()]].concat();
        match tree {
            UseTree::Path(path) => self.note_tree(&with(&path.ident), &path.tree),
            UseTree::Group(group) => {
                group.items.iter().for_each(|item| self.note_tree(prefix, item))
            }
            UseTree::Name(name) => self.note(&with(&name.ident)),
            UseTree::Rename(rename) => self.note(&with(&rename.ident)),
            UseTree::Glob(_) => self.note(prefix),
        }
    }
}

impl Visit<'_> for Imports {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.note_tree(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.note(&Vec::from_iter(path.segments.iter().map(|part| part.ident.to_string())));
        syn::visit::visit_path(self, path);
    }

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        self.module.push(module.ident.to_string());
        syn::visit::visit_item_mod(self, module);
        self.module.pop();
    }

    /// The `super` of `pub(super)` imports nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

fn words_after<'a>(text: &'a str, keywords: &[&str]) -> Vec<&'a str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    words.windows(2).filter(|pair| keywords.contains(&pair[0])).map(|pair| pair[1]).collect()
}

fn sources_in(root: &Path, name: &str) -> Vec<Source> {
    let path = root.join(name);
    if path.is_dir() {
        let entries = fs::read_dir(path).unwrap().map(|entry| entry.unwrap().file_name());
        entries.flat_map(|entry| sources_in(root, &format!("{name}/{}", entry.display()))).collect()
    } else if name.ends_with(".rs") || name.ends_with(".sql") {
        vec![Source { name: name.to_owned(), text: fs::read_to_string(path).unwrap() }]
    } else {
        Vec::new()
    }
}

fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn server_sources() -> Vec<Source> {
    LAYERS.iter().flat_map(|layer| sources_in(&project().join("server"), layer)).collect()
}

#[test]
fn every_folder_of_the_server_is_a_layer() {
    for entry in fs::read_dir(project().join("server")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(name == "lib.rs" || LAYERS.contains(&name.as_str()), "{name} is in no layer");
    }
}

#[test]
fn every_import_points_down() {
    let faults: Vec<_> = server_sources().iter().flat_map(Source::import_faults).collect();
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn every_table_has_one_owner_and_no_other_feature_names_it() {
    let migrations = sources_in(project(), "migrations");
    let created = migrations.iter().map(|sql| sql.text.replace("CREATE TABLE", "CREATED"));
    let created: Vec<_> = created.collect();
    let mut tables: Vec<_> =
        created.iter().flat_map(|sql| words_after(sql, &["CREATED"])).collect();
    let mut owned: Vec<_> = TABLE_OWNERS.iter().flat_map(|(_, tables)| tables.split(' ')).collect();
    tables.sort_unstable();
    owned.sort_unstable();
    assert_eq!(tables, owned);

    // Backups and the doctor look at the database as a whole.
    let features = server_sources().into_iter().filter(|it| !it.name.starts_with("operations"));
    let faults: Vec<_> = features.flat_map(|source| source.table_faults()).collect();
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn each_kind_of_fault_is_found() {
    for (name, text) in [
        ("platform/a.rs", "use crate::{platform::clock, directory::agents::Agents};"),
        ("directory/auth/mod.rs", "fn f() { crate::delivery::failure() }"),
        ("directory/auth/mod.rs", "use super::super::doors::rest;"),
        ("directory/auth/mod.rs", "use super::agents::store::lock;"),
        ("delivery/route.rs", "use crate::Config;"),
        ("doors/mcp/mod.rs", "use crate::doors::a2a::routes;"),
        ("doors/mcp/mod.rs", "use crate::delivery::live::Relay;"),
        ("doors/mcp/mod.rs", "use crate::wings::social::Social;"),
        ("wings/social/mod.rs", "use super::presence::routes;"),
        ("wings/social/mod.rs", "use crate::doors::mcp::Mcp;"),
        ("wings/social/store.rs", r#"const Q: &str = "SELECT 1 FROM peer_notes JOIN agents";"#),
    ] {
        let source = Source { name: name.to_owned(), text: text.to_owned() };
        let faults = [source.import_faults(), source.table_faults()].concat();
        assert_eq!(faults.len(), 1, "{name}: {text}");
    }
}
