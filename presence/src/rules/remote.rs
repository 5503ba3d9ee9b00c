//! One name for a repository, however each clone spells its remote.

use url::Url;

/// Names the repository after `origin`, or else the first remote, in `git remote --verbose`.
pub fn repository(listing: &str) -> Option<String> {
    let mut remotes = listing.lines().filter_map(|line| {
        let (name, rest) = line.split_once('\t')?;
        Some((name, rest.split_once(" (fetch)")?.0))
    });
    let origin = remotes.clone().find(|&(name, _)| name == "origin");
    host_and_path(origin.or_else(|| remotes.next())?.1)
}

/// Leaves out scheme, credentials and port. A remote on this machine has no name elsewhere.
fn host_and_path(address: &str) -> Option<String> {
    let url = if address.contains("://") {
        Url::parse(address)
    } else {
        // Git reads `host:path` as ssh, unless a slash comes before the colon.
        let (host, path) = address.split_once(':').filter(|(host, _)| !host.contains('/'))?;
        Url::parse(&format!("ssh://{host}/{path}"))
    };
    let url = url.ok().filter(|url| url.scheme() != "file")?;
    let name = format!("{}/{}", url.host_str()?, url.path().trim_matches('/')).to_lowercase();
    Some(name.strip_suffix(".git").unwrap_or(&name).to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_remote_gives_one_name_without_credentials() {
        for address in [
            "https://git.example.com/acme/shop",
            "https://ci:s3cret@Git.Example.com:8443/Acme/Shop.git/?token=s3cret",
            "ssh://git@git.example.com:2222/acme/shop.git",
            "git://git.example.com/acme/shop.git",
            "git@git.example.com:acme/shop.git",
            "git.example.com:/acme/shop",
        ] {
            assert_eq!(host_and_path(address).unwrap(), "git.example.com/acme/shop", "{address}");
        }
    }

    #[test]
    fn a_remote_on_this_machine_has_no_name() {
        for address in ["/srv/shop.git", "../shop", "./a:b", "file:///srv/shop", "file://nas/shop"]
        {
            assert_eq!(host_and_path(address), None, "{address}");
        }
    }

    #[test]
    fn origin_comes_before_other_remotes() {
        let backup = "backup\th:b (fetch)\nbackup\th:b (push)\n";
        let origin = "origin\th:o (fetch) [blob:none]\norigin\th:p (push)\n";
        assert_eq!(repository(&[backup, origin].concat()).unwrap(), "h/o");
        assert_eq!(repository(backup).unwrap(), "h/b");
    }
}
