//! The MCP server's table in a `config.toml`, edited in place so that all else keeps its form.

use std::iter;

use toml_edit::{Array, DocumentMut, Item, Table, TableLike, Value};

use super::{Edit, Owner, Program};

const SERVERS: &str = "mcp_servers";
const NAME: &str = "beacon";
const NODE_SCRIPTS: [&str; 1] = ["mcp/server.js"];

/// Codex gives a server only a few common variables, and those that this key names.
const PASSED_ON: &str = "env_vars";
const VARIABLES: [&str; 4] = ["BEACON_HOME", "BEACON_PORT", "BEACON_TTL_MS", "BEACON_LOG_LEVEL"];

pub fn add(text: &str, program: &Program) -> Result<Edit, String> {
    let mut config = parse(text)?;
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers = config.entry(SERVERS).or_insert(implicit.into());
    let empty = if servers.is_inline_table() {
        Item::from(Table::new().into_inline_table())
    } else {
        Item::from(Table::new())
    };
    let servers = servers.as_table_like_mut().ok_or(format!("{SERVERS} must be a table"))?;
    let found = servers.get(NAME).map(|server| owner(server, program));
    let taken = format!("{SERVERS}.{NAME} is another server: give that one a different name");
    let server = servers.entry(NAME).or_insert(empty).as_table_like_mut();
    let server = server.filter(|_| found != Some(Owner::Other)).ok_or(taken)?;

    let args = program.args("mcp");
    let is_current = words(server).into_iter().eq(iter::once(&program.path).chain(&args));
    let missing = missing_variables(server);
    if (is_current && missing.is_empty()) || found == Some(Owner::Adapted) {
        return Ok(Edit { text: text.to_owned(), found: found.into_iter().collect() });
    }
    set(server, "command", program.path.as_str().into());
    set(server, "args", Array::from_iter(args).into());
    let passed_on = server.entry(PASSED_ON).or_insert(Array::new().into()).as_array_mut();
    passed_on.ok_or(format!("{SERVERS}.{NAME}.{PASSED_ON} must be an array"))?.extend(missing);
    Ok(Edit { text: print_like(text, &config), found: found.into_iter().collect() })
}

/// A table to which the user has added stays. It does no harm: of one name, Codex runs one server.
pub fn remove(text: &str, program: &Program) -> Result<Edit, String> {
    let mut config = parse(text)?;
    if let Some(servers) = config.get_mut(SERVERS).and_then(Item::as_table_like_mut)
        && let Some(server) = servers.get(NAME)
        && let found = owner(server, program)
        && found.gives_way()
        && server.as_table_like().is_some_and(has_no_additions)
        && !has_comments(server)
    {
        servers.remove(NAME);
        return Ok(Edit { text: print_like(text, &config), found: vec![found] });
    }
    Ok(Edit { text: text.to_owned(), found: Vec::new() })
}

fn missing_variables(server: &dyn TableLike) -> Vec<&'static str> {
    let passed_on = || server.get(PASSED_ON).and_then(Item::as_array).into_iter().flatten();
    let is_missing = |name: &&str| !passed_on().any(|entry| entry.as_str() == Some(name));
    VARIABLES.into_iter().filter(is_missing).collect()
}

fn has_no_additions(server: &dyn TableLike) -> bool {
    let is_ours = |entry: &Value| entry.as_str().is_some_and(|name| VARIABLES.contains(&name));
    server.iter().all(|(key, item)| match key {
        "command" | "args" => true,
        PASSED_ON => item.as_array().is_some_and(|entries| entries.iter().all(is_ours)),
        _ => false,
    })
}

/// A comment above the heading belongs to the table too, whatever it is about.
fn has_comments(server: &Item) -> bool {
    let above = server.as_table().and_then(|table| table.decor().prefix()?.as_str());
    above.unwrap_or_default().contains('#') || server.to_string().contains('#')
}

fn owner(server: &Item, program: &Program) -> Owner {
    let words = server.as_table_like().map(words).unwrap_or_default();
    program.owner(&words, "mcp", &NODE_SCRIPTS)
}

fn words(server: &dyn TableLike) -> Vec<&str> {
    let args = server.get("args").and_then(Item::as_array).into_iter().flatten();
    server
        .get("command")
        .and_then(Item::as_str)
        .into_iter()
        .chain(args.flat_map(Value::as_str))
        .collect()
}

/// Keeps the comments around a value that it replaces.
fn set(table: &mut dyn TableLike, key: &str, mut value: Value) {
    let slot = table.entry(key).or_insert(Item::None);
    if let Some(old) = slot.as_value() {
        value.decor_mut().clone_from(old.decor());
    }
    *slot = value.into();
}

fn parse(text: &str) -> Result<DocumentMut, String> {
    text.parse().map_err(|why: toml_edit::TomlError| why.to_string().trim_end().to_owned())
}

/// The library ends every line with a bare line feed.
fn print_like(original: &str, config: &DocumentMut) -> String {
    let text = config.to_string();
    if original.contains("\r\n") { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text }
}
