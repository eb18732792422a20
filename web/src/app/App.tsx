import type { ComponentChildren } from "preact";
import { useEffect, useErrorBoundary, useRef } from "preact/hooks";
import { asError } from "../api/client";
import { useAction } from "../api/hooks";
import { Dialog } from "../ui/Dialog";
import { Empty, Loading, Problem } from "../ui/feedback";
import { Form } from "../ui/Form";
import { Tabs } from "../ui/Tabs";
import { Account } from "../views/account/Account";
import { Users } from "../views/account/Users";
import { ImportView } from "../views/import/ImportView";
import { AllJobs } from "../views/jobs/JobList";
import { JobPage } from "../views/jobs/JobPage";
import { PlanView } from "../views/plan/PlanView";
import { Gate, SignIn } from "../views/start/SignIn";
import { Studies } from "../views/start/Studies";
import { StudyPage } from "../views/study/StudyPage";
import { href, PlaceContext, useWatchedPlace } from "./router";
import { MeContext, useMe, useSession } from "./session";

function view([section, id, path]: string[]): ComponentChildren {
  switch (section) {
    case undefined:
    case "studies":
      return id === undefined ? <Studies /> : <StudyPage id={id} path={path} />;
    case "import":
    case "revise":
      return <ImportView id={id} revise={section === "revise"} />;
    case "plan":
      return <PlanView />;
    case "jobs":
      return id === undefined ? <AllJobs /> : <JobPage id={id} />;
    case "account":
      return <Account />;
    case "users":
      return <Users />;
    default:
      return (
        <Empty title="There is no such page">
          <a href="#/">See your studies</a>
        </Empty>
      );
  }
}

/** Keeps the menu working if a view breaks. */
function Guarded({ children }: { children: ComponentChildren }) {
  const [thrown, retry] = useErrorBoundary((error) => reportError(error)) as [unknown, () => void];
  if (!thrown) return <>{children}</>;
  return (
    <div class="page stack">
      <h1>This view could not be shown</h1>
      <Problem error={asError(thrown)} retry={retry} />
    </div>
  );
}

function Shell({ signOut }: { signOut: () => Promise<void> }) {
  const me = useMe();
  const place = useWatchedPlace();
  const leaving = useAction();
  const main = useRef<HTMLElement>(null);
  const [section = "studies", id] = place.parts;
  const page = `${section}/${id}`;
  useEffect(() => {
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [page]);
  const sections = {
    studies: "Studies",
    plan: "Plan a study",
    jobs: "Jobs",
    ...(me.admin && { users: "Users" }),
  };
  const tabs = Object.entries(sections).map(([name, text]) => ({
    text,
    href: href([name]),
    current: name === (["import", "revise"].includes(section) ? "studies" : section),
  }));
  return (
    <PlaceContext.Provider value={place}>
      <header class="top">
        <div class="page">
          <a class="brand" href="#/">
            <img src="icon.svg" alt="" /> taxashift
          </a>
          <Tabs label="Main" look="pills" tabs={tabs} />
          {me.read_only && <span class="tag">Read only</span>}
          <a class="button quiet" href="#/account">
            {me.name}
          </a>
          <button type="button" class="button quiet" onClick={() => leaving.run(signOut)}>
            Sign out
          </button>
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        <Guarded key={page}>{view(place.parts)}</Guarded>
      </main>
    </PlaceContext.Provider>
  );
}

export function App() {
  const { session, setSession, signIn, signOut } = useSession();
  switch (session.state) {
    case "checking":
      return <Loading what="taxashift" />;
    case "out":
      return (
        <Gate>
          <Problem error={session.error} />
          <SignIn onToken={signIn} />
        </Gate>
      );
    case "offered": {
      const { me, other, token } = session;
      const same = me.name === other.name;
      const stay = (
        <button type="button" class="button" onClick={() => setSession({ state: "in", me })}>
          {same ? "Stay as I am" : `Stay as ${me.name}`}
        </button>
      );
      return (
        <Gate>
          <Form
            action={same ? "Become read-only" : `Become ${other.name}`}
            onSubmit={() => signIn(token)}
            aside={stay}
          >
            <p>
              {same
                ? "This link signs you in to read only. No tab of this browser could then upload, run or change anything until you sign in again."
                : `You are signed in as ${me.name}, and this link signs in as ${other.name}. What you upload then belongs to that account.`}
            </p>
          </Form>
        </Gate>
      );
    }
    case "in":
      return (
        <>
          <MeContext.Provider value={session.me}>
            <Shell key={session.me.name} signOut={signOut} />
          </MeContext.Provider>
          {session.ended && (
            <Dialog title="Your sign-in has ended" onClose={() => setSession({ state: "out" })}>
              <p>
                It expired or was revoked. Sign in again as {session.me.name}, and this page stays
                as you left it.
              </p>
              <SignIn user={session.me.name} onToken={signIn} />
            </Dialog>
          )}
        </>
      );
  }
}
