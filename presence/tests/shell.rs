//! What is found in the commands that agents run.

use std::path::Path;

use beam_presence::shell::{Work, operations};

const STASH: Work = Work::Rewrite("stash");

fn found(script: &str) -> Vec<(Work, String)> {
    let operations = operations(script, Path::new("/repo/app"));
    operations.into_iter().map(|found| (found.work, found.dir.display().to_string())).collect()
}

#[track_caller]
fn assert_all(work: Work, scripts: &[&str]) {
    for script in scripts {
        assert_eq!(found(script), [(work, "/repo/app".to_owned())], "{script}");
    }
}

#[track_caller]
fn assert_harmless(scripts: &[&str]) {
    for script in scripts {
        assert_eq!(found(script), [], "{script}");
    }
}

#[test]
fn a_command_is_found_wherever_the_shell_would_run_it() {
    assert_all(
        STASH,
        &[
            "git stash",
            "ls; git stash && ls || git stash",
            "ls\n\ngit \\\n  stash # for now",
            "yes | git stash 2>&1 | tail -1",
            "(git stash) &",
            "! { git stash; } >/dev/null",
            "echo \"it said: $(git stash)\"",
            "out=`git stash`",
            "[[ -n $(git stash) ]]",
            "[[ -f x && ! ( a == $(git stash) ) ]]",
            "diff <(git stash) x",
            "while read l; do :; done < <(git stash)",
            "if [[ -f x ]]; then :; elif true; then git stash; fi",
            "for f in a b; do git stash; done",
            "case $1 in a) git stash;; esac",
            "tidy() { git stash; }; tidy",
            "cat <<EOF\n$(git stash)\nEOF",
            "cat <<'EOF' >notes && git stash\nit's (done\nEOF",
            "\"git\" 'stash'",
            "\\git st\"ash\"",
            "/usr/bin/git stash",
            "g=git; $g stash",
        ],
    );
}

#[test]
fn wrappers_are_seen_through() {
    assert_all(
        STASH,
        &[
            "A=1 B='x y' git stash",
            "sudo -E -u deploy A=1 git stash",
            "env -i -u X A=1 git stash",
            "time git stash",
            "/usr/bin/time -f %e nice -n 5 nohup timeout -s KILL 5m command git stash",
            "echo push | xargs -n1 git stash",
            "bash -euo pipefail -c 'ls && git stash'",
            "sudo sh -lc \"zsh -c 'git stash'\"",
            "bash <<'EOF'\ngit stash\nEOF",
            "sh <<< 'git stash'",
            "eval 'git' stash",
        ],
    );
}

#[test]
fn words_that_are_not_run_count_for_nothing() {
    assert_harmless(&[
        "",
        "echo make",
        "echo 'git reset --hard' \"; git stash\" \\; git stash",
        "echo '$(git stash)'",
        "# git stash",
        "grep -rn 'cargo build' . > make",
        "cat <<EOF\ngit stash\nEOF",
        "cat <<'EOF'\n$(git stash)\nEOF",
        "git commit -m \"$(cat <<'EOF'\n1) Don't run `git stash` or \"make\n\nEOF\n)\"",
        "command -v make",
        "bash script.sh -c 'git stash'",
        "bash -n -c 'git stash'",
        "unused() { git stash; }",
        "git stash 'unclosed",
    ]);
}

#[test]
fn git_that_rewrites_the_tree_is_named_by_its_verb() {
    for (verb, script) in [
        ("checkout", "git -c core.pager=cat --no-pager checkout main"),
        ("switch", "git switch -c hotfix v1"),
        ("switch", "git switch --orphan empty"),
        ("checkout", "git checkout -"),
        ("checkout", "git checkout -f"),
        ("checkout", "git checkout -b topic origin/topic"),
        ("checkout", "git ls-files -m | xargs git checkout --"),
        ("checkout", "gh pr checkout 12"),
        ("rm", "git rm -r ."),
        ("apply", "git apply --stat --apply fix.patch"),
        ("bisect", "git bisect good"),
        ("submodule", "git submodule -q update --init"),
        ("reset", "git reset -q HEAD~1 --hard"),
        ("stash", "git stash -m list"),
        ("stash", "git stash pop"),
        ("pull", "git pull -n --rebase"),
        ("merge", "git merge -m --help topic"),
        ("rebase", "git rebase --abort"),
        ("clean", "git clean -fd -enode_modules"),
        ("restore", "git restore -SW ."),
        ("cherry-pick", "git cherry-pick abc"),
    ] {
        assert_all(Work::Rewrite(verb), &[script]);
    }
    assert_all(Work::AddAll, &["git add -A", "git add -v --all", "git add -- .", "git add -u"]);
    assert_all(
        Work::CommitAll,
        &[
            "git commit -am x",
            "git commit -m x --all",
            "git commit -S -a",
            "git commit -m x .",
            "git commit -am \"$(cat <<'EOF'\nFix (it's \"odd\nEOF\n)\"",
        ],
    );
}

#[test]
fn git_that_leaves_others_files_alone_is_harmless() {
    assert_harmless(&[
        "git",
        "git -C",
        "git stash list",
        "git stash show -p",
        "git merge-base main topic",
        "git clean -fdn",
        "git pull --dry-run",
        "git reset --soft HEAD~1",
        "git restore --staged a.rs",
        "git checkout --help",
        "git checkout",
        "git checkout -b topic",
        "git switch -c topic",
        "git switch --create topic",
        "git rm mine.rs",
        "git rm -r --cached .",
        "git apply --check fix.patch",
        "git bisect log",
        "git submodule status",
        "gh pr view 12",
        "git commit -m . mine.rs",
        "git --help checkout",
        "git log --grep checkout",
        "git add .gitignore",
        "git add -A src/mine.rs",
        "git add -n .",
        "git commit --amend -m -a",
        "git commit -madd",
    ]);
}

#[test]
fn builds_and_deployments_are_told_from_their_lookalikes() {
    assert_all(
        Work::Build,
        &[
            "make -j4",
            "./gradlew assemble",
            "mvn -DskipTests package",
            "bazel build //...",
            "cargo +nightly build --release",
            "go build ./...",
            "npm run build:web",
            "pnpm --filter web build",
        ],
    );
    assert_all(
        Work::Deploy,
        &[
            "docker build -t shop .",
            "docker compose -f ci.yml up -d",
            "docker-compose build",
            "docker stack deploy shop",
            "kubectl -n shop apply -f k8s/",
        ],
    );
    assert_harmless(&[
        "make -n",
        "make --version",
        "mvn -v",
        "cmake .",
        "bazel query //...",
        "cargo test build",
        "npm install build",
        "docker logs build",
        "docker run alpine echo up",
        "kubectl apply --dry-run=client -f k8s/",
    ]);
}

#[test]
fn the_directory_is_the_one_in_which_the_program_will_run() {
    for (dir, script) in [
        ("/repo/app/src", "cd src && git stash"),
        ("/repo/my lib", "cd -P '../my lib'; git stash"),
        ("/other/b", "cd /other && git -C a -C ../b stash"),
        ("/other/tree", "git -C /other --git-dir=x --work-tree tree stash"),
        ("/tree", "GIT_WORK_TREE=/tree git stash"),
        ("/repo/app", "GIT_WORK_TREE=/tree ls; git stash"),
        ("/other", "env -C /other git stash"),
        ("/other", "cd /other; bash -c 'git stash'"),
        ("/other/x", "export D=/other; cd \"${D}/x\"; git stash"),
        ("/home/me/x", "HOME=/home/me; cd ~/x; git stash"),
        ("/repo/app", "(cd /a); cd /b | cat; cd /c & x=$(cd /d); sh -c 'cd /e'; git stash"),
        ("/repo/app", "cd /a; cd -; pushd /b; popd; git stash"),
        ("/repo/app", "cd \"$(git rev-parse --show-toplevel)\" && git stash"),
    ] {
        assert_eq!(found(script), [(STASH, dir.to_owned())], "{script}");
    }
    let both = [(STASH, "/repo/app".to_owned()), (Work::Build, "/repo/app/web".to_owned())];
    assert_eq!(found("git stash && make -C web"), both);
}

#[test]
fn scripts_that_feed_on_themselves_come_to_an_end() {
    let doubling = format!("a=x; {} git stash", "a=$a$a; ".repeat(80));
    assert_all(STASH, &["x='eval $x'; eval $x; git stash", "f() { f; }; f; git stash", &doubling]);
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let nested = format!("{}git stash{}", "{ ".repeat(5000), "; }".repeat(5000));
    assert_all(STASH, &[&nested]);
    assert_harmless(&[&"$(".repeat(5000), &"${".repeat(5000), &"if ".repeat(5000)]);
}

#[test]
fn an_overlong_script_is_not_read() {
    assert_harmless(&[&"git stash;".repeat(20_000)]);
}
