//! What an activity touches, and when two activities collide.

mod place;
mod remote;
mod tree;

use std::path::Path;

pub use place::{Place, RepositoryPath};
pub use tree::Trees;

use crate::wire::Activity;

/// An activity as the rules see it: its target resolved, once, against the file system.
#[derive(Debug, Clone)]
pub struct Footprint {
    kind: Kind,
    subject: Subject,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Editing,
    Git,
    Build,
    Other,
}

#[derive(Debug, Clone)]
enum Subject {
    Path(Place),
    /// `job://DIR`: whatever is built in that directory.
    Job(Place),
    /// Words such as `auth module`, which mean the same all over a repository. They may also be
    /// the name of a file that is about to be made, at `place`.
    Name {
        name: String,
        place: Place,
    },
    /// A URL, or a relative target with no directory to resolve it against. It may be empty.
    Text {
        text: String,
        cwd: Option<Place>,
    },
}

impl Footprint {
    /// Reads the file system and may run git, so it blocks.
    pub fn of(activity: &Activity, trees: &Trees) -> Self {
        let kind = Kind::of(&activity.action);
        let (target, cwd) = (activity.target.trim(), Path::new(&activity.cwd));
        let subject = match kind {
            Kind::Git => Subject::working_tree(target, cwd, trees),
            _ => Subject::named(target, cwd, trees),
        };
        let subject = subject.unwrap_or_else(|| Subject::Text {
            text: target.trim_end_matches('/').to_owned(),
            cwd: Place::find(cwd, trees),
        });
        Self { kind, subject }
    }

    /// Whether whoever does this should be warned about `other`.
    pub fn collides_with(&self, other: &Self) -> bool {
        match (self.kind, other.kind) {
            (Kind::Git, Kind::Editing) => self.encloses(other),
            (Kind::Editing, Kind::Git) => other.encloses(self),
            (Kind::Git, _) => false,
            _ => self.has_target_of(other),
        }
    }

    /// Whether both name the same thing, whatever they do to it.
    pub fn has_target_of(&self, other: &Self) -> bool {
        use Subject::{Job, Name, Path, Text};
        match (&self.subject, &other.subject) {
            (Name { name, place }, Name { name: other_name, place: other_place }) => {
                place.is(other_place) || (name == other_name && place.is_beside(other_place))
            }
            (Path(ours) | Name { place: ours, .. }, Path(theirs) | Name { place: theirs, .. })
            | (Job(ours), Job(theirs)) => ours.is(theirs),
            (Text { text, .. }, Text { text: other, .. }) => !text.is_empty() && text == other,
            _ => false,
        }
    }

    /// Where the work happens, as far as is known.
    pub fn place(&self) -> Option<&Place> {
        match &self.subject {
            Subject::Path(place) | Subject::Job(place) | Subject::Name { place, .. } => Some(place),
            Subject::Text { cwd, .. } => cwd.as_ref(),
        }
    }

    /// The file or directory that the target names, unless it is words or a URL.
    pub fn path(&self) -> Option<&Path> {
        match &self.subject {
            Subject::Path(place) | Subject::Job(place) => Some(place.path()),
            Subject::Name { .. } | Subject::Text { .. } => None,
        }
    }

    /// What other machines may know the target by. Git and builds disturb one working tree only,
    /// but a build that asks for a lease, as a deployment may, means to keep everybody out.
    pub fn shared_as(&self, exclusive: bool) -> Option<RepositoryPath> {
        let Subject::Path(place) = &self.subject else { return None };
        match self.kind {
            Kind::Git => None,
            Kind::Build if !exclusive => None,
            _ => place.in_repository(),
        }
    }

    /// Whether the target's content is being changed.
    pub fn is_editing(&self) -> bool {
        self.kind == Kind::Editing
    }

    fn encloses(&self, edit: &Self) -> bool {
        self.place().zip(edit.place()).is_some_and(|(tree, file)| tree.encloses(file))
    }
}

impl Kind {
    fn of(action: &str) -> Self {
        match action.trim().to_lowercase().as_str() {
            action if action.starts_with("git:") => Self::Git,
            action if action.starts_with("editing") => Self::Editing,
            "building" | "deploying" => Self::Build,
            _ => Self::Other,
        }
    }
}

impl Subject {
    /// A target that is no path, such as a branch, leaves git in the reporter's directory.
    fn working_tree(target: &str, cwd: &Path, trees: &Trees) -> Option<Self> {
        let named = cwd.join(target);
        let directory =
            if Path::new(target).is_absolute() || named.is_dir() { &named } else { cwd };
        Some(Self::Path(Place::find(directory, trees)?.top()))
    }

    fn named(target: &str, cwd: &Path, trees: &Trees) -> Option<Self> {
        if let Some(directory) = target.strip_prefix("job://") {
            return Place::find(&cwd.join(directory), trees).map(Self::Job);
        }
        let is_absolute = Path::new(target).is_absolute();
        if target.is_empty() || (!is_absolute && target.contains("://")) {
            return None;
        }
        let path = cwd.join(target);
        let place = Place::find(&path, trees)?;
        let reads_as_path = target.contains(['/', '.']) && !target.contains(char::is_whitespace);
        Some(match is_absolute || reads_as_path || path.exists() {
            true => Self::Path(place),
            false => Self::Name { name: target.to_lowercase(), place },
        })
    }
}
