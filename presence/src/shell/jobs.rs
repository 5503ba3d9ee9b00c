//! Which commands build or deploy.

use super::{
    Invocation, Operation, Work,
    options::{Options, is_among},
    scope::enter,
};

struct Tool {
    names: &'static str,
    work: Work,
    /// The options that take a value, besides those of `chdir`.
    valued: &'static str,
    /// The options whose value is the directory to work in.
    chdir: &'static str,
    /// The options with which it only prints something.
    inert: &'static str,
    /// Whether these operands ask for the work.
    is_asked: fn(&[&str]) -> bool,
}

const BUILDER: Tool =
    Tool { names: "", work: Work::Build, valued: "", chdir: "", inert: "", is_asked: |_| true };

const TOOLS: [Tool; 10] = [
    Tool {
        names: "make gmake",
        valued: "-f --file -I -o -W",
        chdir: "-C --directory",
        inert: "-n --just-print -q --question -v -h",
        ..BUILDER
    },
    // Its options are words after one dash, which read as groups of letters: none is looked at.
    Tool { names: "mvn mvnd mvnw", is_asked: |goals| !goals.is_empty(), ..BUILDER },
    Tool {
        names: "gradle gradlew",
        valued: "-D -P -x",
        chdir: "-p --project-dir",
        inert: "-m",
        is_asked: |tasks| !matches!(tasks, [] | ["help" | "tasks" | "dependencies"]),
        ..BUILDER
    },
    Tool {
        names: "bazel bazelisk",
        is_asked: |words| matches!(words, ["build" | "test" | "run" | "coverage", ..]),
        ..BUILDER
    },
    Tool {
        names: "cargo",
        valued: "--color --config -Z",
        chdir: "-C",
        inert: "-h",
        is_asked: |words| {
            let after_toolchain = words.iter().find(|word| !word.starts_with('+'));
            matches!(after_toolchain, Some(&"build" | &"b"))
        },
        ..BUILDER
    },
    Tool { names: "go", chdir: "-C", is_asked: |words| matches!(words, ["build", ..]), ..BUILDER },
    Tool {
        names: "npm yarn pnpm bun",
        valued: "--workspace -F --filter",
        chdir: "--prefix --cwd -C --dir",
        is_asked: |words| match words {
            ["run" | "run-script", script, ..] | ["workspace", _, script, ..] | [script, ..] => {
                *script == "build" || script.starts_with("build:")
            }
            [] => false,
        },
        ..BUILDER
    },
    Tool {
        names: "docker podman",
        valued: "-H --host -c --context -f --file -p --project-name --profile --env-file",
        is_asked: |words| match words {
            ["compose", verb, ..] => is_among(verb, "up build"),
            ["stack", verb, ..] => is_among(verb, "up deploy"),
            ["buildx" | "image" | "builder", verb, ..] | [verb, ..] => is_among(verb, "build bake"),
            [] => false,
        },
        ..COMPOSE
    },
    COMPOSE,
    Tool {
        names: "kubectl",
        work: Work::Deploy,
        valued: "-n --namespace --context --cluster --kubeconfig -s --server -f",
        inert: "-h",
        is_asked: |words| matches!(words, ["apply", ..]),
        ..BUILDER
    },
];

const COMPOSE: Tool = Tool {
    names: "docker-compose podman-compose",
    work: Work::Deploy,
    valued: "-f --file -p --project-name --profile --env-file",
    chdir: "--project-directory",
    inert: "",
    is_asked: |words| matches!(words, ["up" | "build", ..]),
};

pub fn operation(invocation: &Invocation) -> Option<Operation> {
    let tool = TOOLS.iter().find(|tool| is_among(&invocation.program, tool.names))?;
    let options = Options::mixed(&invocation.args, &[tool.valued, tool.chdir].join(" "));
    let is_inert = options.has(tool.inert) || options.has("--help --version --dry-run");
    let dir = options.values(tool.chdir).fold(invocation.dir.clone(), |dir, to| enter(&dir, to));
    (!is_inert && (tool.is_asked)(&options.operands)).then_some(Operation { work: tool.work, dir })
}
