//! Which git commands touch work that is not the caller's own.

use super::{
    Invocation, Operation, Work,
    options::{Options, is_among},
    scope::enter,
};

const GLOBAL_VALUED: &str = "-C -c --git-dir --work-tree --namespace --config-env --attr-source";

/// The verbs that can rewrite the working tree, each with its options that take a value.
const REWRITING: [(&str, &str); 16] = [
    ("am", ""),
    ("apply", ""),
    ("bisect", ""),
    ("checkout", "-b -B --orphan"),
    ("cherry-pick", "-m -X"),
    ("clean", "-e --exclude"),
    ("merge", "-m -F -s -X"),
    ("pull", "-s -X"),
    ("rebase", "-x --exec -s -X --onto"),
    ("reset", ""),
    ("restore", "-s --source"),
    ("revert", "-m -X"),
    ("rm", ""),
    ("stash", "-m --message"),
    ("submodule", ""),
    ("switch", "-c --create -C --force-create --orphan"),
];

pub fn operation(git: &Invocation) -> Option<Operation> {
    let (global, rest) = Options::leading(&git.args, GLOBAL_VALUED);
    let (verb, args) = rest.split_first().filter(|_| !global.has("-h --help -v --version"))?;
    let work = match verb.as_str() {
        "add" | "stage" => adds_all(args).then_some(Work::AddAll),
        "commit" => commits_all(args).then_some(Work::CommitAll),
        _ => rewrite(verb, args),
    }?;
    let work_tree = global.values("--work-tree").last().or(git.work_tree.as_deref());
    let steps = global.values("-C").chain(work_tree);
    Some(Operation { work, dir: steps.fold(git.dir.clone(), |dir, step| enter(&dir, step)) })
}

/// GitHub's `gh pr checkout`, which it also knows as `gh co`.
pub fn operation_of_gh(gh: &Invocation) -> Option<Operation> {
    let options = Options::mixed(&gh.args, "-R --repo");
    let checks_out = matches!(options.operands[..], ["pr", "checkout" | "co", ..] | ["co", ..]);
    let work = Work::Rewrite("checkout");
    (checks_out && !only_tells(&options)).then(|| Operation { work, dir: gh.dir.clone() })
}

fn rewrite(verb: &str, args: &[String]) -> Option<Work> {
    let &(verb, valued) = REWRITING.iter().find(|(known, _)| *known == verb)?;
    let options = Options::mixed(args, valued);
    let spares_the_tree = match verb {
        "apply" => {
            let only_reads = options.has("--check --stat --numstat --summary");
            options.has("--cached") || (only_reads && !options.has("--apply"))
        }
        "bisect" => {
            matches!(
                options.operands[..],
                [] | ["start"] | ["log" | "terms" | "view" | "visualize", ..]
            )
        }
        "checkout" => stays_on_its_commit(&options),
        "clean" => options.has("-n"),
        "reset" => !options.has("--hard --merge --keep"),
        "restore" => options.has("-S --staged") && !options.has("-W --worktree"),
        "rm" => options.has("-n --cached") || !(options.has("-r") || names_everything(&options)),
        "stash" => args.first().is_some_and(|v| is_among(v, "list show create store drop clear")),
        "submodule" => !matches!(options.operands[..], ["update" | "deinit", ..]),
        "switch" => stays_on_its_commit(&options) && !options.has("--orphan"),
        _ => options.has("--show-current-patch --edit-todo --quit"),
    };
    (!spares_the_tree && !only_tells(&options)).then_some(Work::Rewrite(verb))
}

/// As a new branch with no start point does.
fn stays_on_its_commit(options: &Options) -> bool {
    let overwrites = options.has("-f --force --discard-changes -p --patch --pathspec-from-file");
    options.operands.is_empty() && !overwrites
}

fn names_everything(options: &Options) -> bool {
    options.operands.iter().any(|path| is_among(path, ". ./ :/ *"))
}

fn adds_all(args: &[String]) -> bool {
    let options = Options::mixed(args, "--chmod --pathspec-from-file");
    let everything = match options.operands.as_slice() {
        [] => options.has("-A --all -u --update"),
        _ => names_everything(&options),
    };
    everything && !options.has("-n") && !only_tells(&options)
}

fn commits_all(args: &[String]) -> bool {
    let valued = "-m --message -F --file -C -c -t -S -u --author --date --fixup --trailer";
    // `-S` and `-u` take a value only when it is attached.
    let args: Vec<_> = args.iter().filter(|arg| !is_among(arg, "-S -u")).cloned().collect();
    let options = Options::mixed(&args, valued);
    (options.has("-a --all") || names_everything(&options)) && !only_tells(&options)
}

fn only_tells(options: &Options) -> bool {
    options.has("-h --help --dry-run")
}
