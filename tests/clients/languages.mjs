// How each client package is built, installed and run, always outside the checkout.
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { program, temporaryFolder } from "../e2e/harness.mjs";

export const source = (name) => fileURLToPath(new URL(`../../${name}`, import.meta.url));

const programs = temporaryFolder();
symlinkSync(program, join(programs, "taxashift"));

/** The program is on the PATH, and no server of the developer's own is named. */
export const environment = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^TAXASHIFT_/.test(name))),
  PATH: programs + delimiter + process.env.PATH,
  LC_ALL: "C.UTF-8",
};

/** Gives {stdout, stderr}, or fails with both. */
export function run([command, ...args], { cwd, env } = {}) {
  const options = { cwd, env: { ...environment, ...env }, maxBuffer: 1 << 26 };
  return new Promise((done, fail) =>
    execFile(command, args, options, (error, stdout, stderr) =>
      error ? fail(new Error(`${stdout}\n${stderr}`)) : done({ stdout, stderr }),
    ),
  );
}

/** A git repository of the packages as they stand, committed or not. */
export async function copyOfClients() {
  const cwd = temporaryFolder();
  cpSync(source("clients"), join(cwd, "clients"), { recursive: true });
  cpSync(source(".gitignore"), join(cwd, ".gitignore"));
  const git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"];
  for (const step of ["init", "add .", "commit --no-gpg-sign --no-verify -m packages"]) {
    await run([...git, ...step.split(" ")], { cwd });
  }
  return cwd;
}

const fileIn = (folder, ending) =>
  join(
    folder,
    readdirSync(folder).find((name) => name.endsWith(ending)),
  );

// Debian's own, which has its pandas.
const python = "/usr/bin/python3";

async function pipInstall(what) {
  const target = temporaryFolder();
  const offline = ["--no-index", "--no-build-isolation", "--no-deps"];
  await run([python, "-m", "pip", "install", ...offline, "--target", target, what]);
  return { PYTHONPATH: target };
}

// `install` gives the environment that finds the package. `check` builds the package, installs
// that, and runs its own tests.
export const languages = {
  python: {
    script: (code) => [python, "-c", code],
    install: (repository) => pipInstall(`git+file://${repository}#subdirectory=clients/python`),
    async check(repository, env) {
      const cwd = join(repository, "clients/python");
      await run([python, "-m", "build", "--no-isolation"], { cwd });
      const installed = await pipInstall(fileIn(join(cwd, "dist"), ".whl"));
      return (await run([python, "-m", "pytest", "-q"], { cwd, env: { ...env, ...installed } }))
        .stdout;
    },
  },
  r: {
    script: (code) => ["Rscript", "-e", code],
    async install(repository) {
      const env = { R_LIBS: temporaryFolder() };
      const options = 'subdir = "clients/r", git = "external", dependencies = FALSE';
      const code = `options(warn = 2); remotes::install_git("file://${repository}", ${options})`;
      await run(this.script(code), { env });
      return env;
    },
    async check(repository, env) {
      const cwd = join(repository, "built");
      mkdirSync(cwd);
      await run(["R", "CMD", "build", "../clients/r"], { cwd });
      // The check would look up the index of CRAN.
      const R_PROFILE_USER = join(cwd, "profile.R");
      mkdirSync(join(cwd, "src/contrib"), { recursive: true });
      writeFileSync(join(cwd, "src/contrib/PACKAGES"), "");
      writeFileSync(R_PROFILE_USER, `options(repos = c(CRAN = "file://${cwd}"))\n`);
      const check = ["R", "CMD", "check", "--no-manual", fileIn(cwd, ".tar.gz")];
      const { stdout } = await run(check, {
        cwd,
        env: { ...env, R_PROFILE_USER, _R_CHECK_TESTS_NLINES_: "0" },
      });
      return stdout + readFileSync(join(cwd, "taxashift.Rcheck/tests/testthat.Rout"), "utf8");
    },
  },
};
