//! `DATABASE_URL`, read as psql reads it. sqlx alone takes only what is also a URL of the web.

use std::{collections::BTreeMap, env, path::PathBuf};

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::percent_decode_str;
use sqlx::{
    ConnectOptions,
    postgres::{PgConnectOptions, PgSslMode},
};
use url::Url;

const SHAPE: &str = "write it like postgres://user:password@host:5432/database";
const ESCAPING: &str = "percent-encode any / or % in the password, as %2F and %25";
/// As `sslrootcert`, this means the system's roots and no others.
const SYSTEM_ROOTS: &str = "system";

/// The parameters that sqlx has under another name as well.
const OTHER_NAMES: [(&str, &str); 5] = [
    ("ssl-mode", "sslmode"),
    ("ssl-root-cert", "sslrootcert"),
    ("ssl-ca", "sslrootcert"),
    ("ssl-cert", "sslcert"),
    ("ssl-key", "sslkey"),
];

/// Parameters of psql that only its own library can follow.
const UNFOLLOWED: [&str; 3] = ["service", "passfile", "sslpassword"];

/// Postgres's connection parameters by name. It has no `Debug`, since one is the password.
#[derive(Default)]
pub struct DatabaseUrl(BTreeMap<String, String>);

impl DatabaseUrl {
    /// Takes a URL, or pairs such as `host=db user=beam`. No error quotes any of it.
    pub fn parse(text: &str) -> Result<Self> {
        let mut url = Self::default();
        let read = match text.split_once("://").filter(|(scheme, _)| !scheme.contains('=')) {
            Some((_, rest)) => url.read_url(rest),
            None => url.read_pairs(text),
        };
        if url.named_roots().is_some_and(|roots| roots == SYSTEM_ROOTS) {
            let mode = env::var("PGSSLMODE").unwrap_or_else(|_| "verify-full".to_owned());
            url.0.entry("sslmode".to_owned()).or_insert(mode);
        }
        read.and_then(|()| url.hosts()).context("DATABASE_URL cannot be read")?;
        Ok(url)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// The file of certificates that is trusted beside the system's.
    pub fn root_certificates(&self) -> Option<PathBuf> {
        match self.named_roots() {
            Some(roots) => (roots != SYSTEM_ROOTS).then(|| roots.into()),
            None => Some(env::home_dir()?.join(".postgresql/root.crt")).filter(|it| it.exists()),
        }
    }

    fn named_roots(&self) -> Option<String> {
        let variable = || env::var("PGSSLROOTCERT").ok().filter(|it| !it.trim().is_empty());
        self.get("sslrootcert").map(str::to_owned).or_else(variable)
    }

    /// A parameter that may be why psql gets in and the directory does not.
    pub(super) fn unfollowed(&self) -> Option<&'static str> {
        UNFOLLOWED.into_iter().find(|&name| self.0.contains_key(name))
    }

    /// The options for each host that it names, in order. There is at least one.
    pub(super) fn hosts(&self) -> Result<Vec<PgConnectOptions>> {
        let list = |name| self.get(name).unwrap_or_default().split(',').collect::<Vec<_>>();
        let (hosts, ports) = (list("host"), list("port"));
        ensure!(
            ports.len() == 1 || ports.len() == hosts.len(),
            "give one port, or one for each host"
        );
        hosts
            .iter()
            .zip(ports.iter().cycle())
            .map(|(host, port)| self.options(host, port))
            .collect()
    }

    fn options(&self, host: &str, port: &str) -> Result<PgConnectOptions> {
        ensure!(
            port.is_empty() || port.parse::<u16>().is_ok(),
            "its port is no number: {ESCAPING}"
        );
        let place = [("host", host), ("port", port)].into_iter().filter(|(_, it)| !it.is_empty());
        let others = self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let others = others.filter(|(name, _)| !matches!(*name, "host" | "port"));
        let url = Url::parse_with_params("postgres://", place.chain(others))?;
        let options = PgConnectOptions::from_url(&url)?;
        Ok(match (self.named_roots(), self.root_certificates()) {
            _ if options.get_socket().is_some() => options.ssl_mode(PgSslMode::Disable),
            // sqlx would take `system` for a file. It trusts the system's roots in any case.
            (_, None) => options.ssl_root_cert_from_pem(Vec::new()),
            (None, Some(usual)) => options.ssl_root_cert(usual),
            (Some(_), Some(_)) => options,
        })
    }

    /// `text` is what follows the scheme.
    fn read_url(&mut self, text: &str) -> Result<()> {
        let (location, query) = split_query(text);
        let (authority, database) = location.split_once('/').unwrap_or((location, ""));
        let (login, places) = authority.rsplit_once('@').unwrap_or(("", authority));
        let is_rest_of_password =
            login.is_empty() && places.contains(':') && database.contains('@');
        ensure!(!is_rest_of_password, "its host is not to be found: {ESCAPING}");
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let (hosts, ports): (Vec<_>, Vec<_>) = places.split(',').map(split_port).unzip();

        let (host, port) = (hosts.join(","), ports.join(","));
        let parts = [("user", user), ("password", password), ("host", &host), ("port", &port)];
        for (name, value) in parts.into_iter().chain([("dbname", database.trim_matches('/'))]) {
            self.set(name, &decode(value)?);
        }
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            // Libraries that build a query write a space as `+`. A password keeps it, as with psql.
            let space = if name.starts_with("options") { " " } else { "+" };
            self.set(&decode(name)?, &decode(&value.replace('+', space))?);
        }
        Ok(())
    }

    fn read_pairs(&mut self, text: &str) -> Result<()> {
        let mut rest = text.trim();
        while !rest.is_empty() {
            let pair = rest.split_once('=').filter(|(name, _)| is_name(name.trim_end()));
            let (name, after) = pair.with_context(|| format!("it is no URL: {SHAPE}"))?;
            let (value, after) = take_value(after.trim_start())?;
            self.set(name.trim_end(), &value);
            rest = after.trim_start();
        }
        Ok(())
    }

    /// An empty value leaves the parameter as it was.
    fn set(&mut self, name: &str, value: &str) {
        let name = OTHER_NAMES.iter().find(|(other, _)| *other == name).map_or(name, |it| it.1);
        if value.is_empty() {
            return;
        }
        match self.0.get_mut(name) {
            Some(earlier) if name == "options" => earlier.extend([" ", value]),
            _ => drop(self.0.insert(name.to_owned(), value.to_owned())),
        }
    }
}

/// A `?` in a password begins no query. One does if no login ends after it, or if it stands between
/// a host and a parameter.
fn split_query(text: &str) -> (&str, &str) {
    let mut splits = text.match_indices('?').map(|(at, _)| (&text[..at], &text[at + 1..]));
    let query = splits.find(|(location, rest)| {
        let port = split_port(location).1;
        let has_host =
            location.contains(['@', '/']) || port.is_empty() || port.parse::<u16>().is_ok();
        !rest.contains('@') || has_host && rest.split('=').next().is_some_and(is_name)
    });
    query.unwrap_or((text, ""))
}

fn is_name(text: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphabetic() || "_-[].".contains(c);
    !text.is_empty() && text.chars().all(is_allowed)
}

fn split_port(place: &str) -> (&str, &str) {
    match place.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((address, rest)) => (address, rest.trim_start_matches(':')),
        None => place.split_once(':').unwrap_or((place, "")),
    }
}

fn decode(text: &str) -> Result<String> {
    let decoded = percent_decode_str(text).decode_utf8().ok();
    Ok(decoded.with_context(|| format!("one of its % escapes is not UTF-8: {ESCAPING}"))?.into())
}

/// The value at the start of `text`, which ends at a space or is in single quotes, and the rest.
fn take_value(text: &str) -> Result<(String, &str)> {
    let quoted = text.strip_prefix('\'');
    let (mut value, mut rest) = (String::new(), quoted.unwrap_or(text).chars());
    loop {
        match (rest.next(), quoted.is_some()) {
            (Some('\\'), _) => value.extend(rest.next()),
            (Some('\''), true) | (None, false) => break,
            (Some(space), false) if space.is_whitespace() => break,
            (Some(other), _) => value.push(other),
            (None, true) => bail!("a quote in it is never closed"),
        }
    }
    Ok((value, rest.as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> String {
        let pairs = DatabaseUrl::parse(text).unwrap().0.into_iter();
        pairs.map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join("|")
    }

    #[test]
    fn each_form_of_psql_is_read() {
        for (text, parameters) in [
            ("postgresql://", ""),
            ("postgres://beam@/db?host=/run/pg", "dbname=db|host=/run/pg|user=beam"),
            ("postgres://%2Frun%2Fpg:5433", "host=/run/pg|port=5433"),
            ("postgres://:5433/db", "dbname=db|port=5433"),
            ("postgres://[::1]:1,b:2/", "host=::1,b|port=1,2"),
            ("postgres://a?user=me@b", "host=a|user=me@b"),
            ("postgres://a?sslrootcert=system", "host=a|sslmode=verify-full|sslrootcert=system"),
            ("postgresql+asyncpg://a?ssl-mode=require", "host=a|sslmode=require"),
            ("postgres://?options=-c+jit%3Doff&options=-c%20a=b", "options=-c jit=off -c a=b"),
            (r"host = a  password='it\'s a://b' dbname=c", "dbname=c|host=a|password=it's a://b"),
        ] {
            assert_eq!(read(text), parameters, "{text}");
        }
    }

    #[test]
    fn a_password_needs_no_escapes_but_for_a_slash() {
        for password in ["p@ss", "1?2", "p?a=ss", "#1", "a:b", "a+b=", "100%", "gr\u{fc}n"] {
            let url = DatabaseUrl::parse(&format!("postgres://u:{password}@h/d?port=1")).unwrap();
            assert_eq!([url.get("password"), url.get("host")], [Some(password), Some("h")]);
        }
        assert_eq!(read("postgres://?password=a+b%2F"), "password=a+b/");
    }

    #[test]
    fn a_refusal_has_the_cure_and_no_password() {
        for (text, cure) in [
            ("postgres://beam:hunter/2@db/beam", "%2F"),
            ("postgres://beam:12/hunter@db/beam", "%2F"),
            ("postgres://beam:hunter@db:x/beam", "port"),
            ("postgres://beam:hunter%ff@db", "%25"),
            ("beam:hunter@db/beam", "postgres://user"),
            ("password='hunter", "quote"),
            ("postgres://beam:hunter@db?sslmode=on", "ssl"),
        ] {
            let refusal = format!("{:#}", DatabaseUrl::parse(text).err().unwrap());
            assert!(refusal.contains(cure) && !refusal.contains("hunter"), "{refusal}");
        }
    }
}
