import { useRef, useState } from "preact/hooks";
import { DialogButton } from "./Dialog";
import { Icon } from "./Icon";

/** Text to copy. Browsers offer the clipboard only over HTTPS and on loopback. */
export function CopyBlock({ text, label }: { text: string; label: string }) {
  const block = useRef<HTMLPreElement>(null);
  const [status, setStatus] = useState("");
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setStatus("Copied.");
    } catch {
      if (block.current) getSelection()?.selectAllChildren(block.current);
      setStatus("Selected. Press Ctrl+C or ⌘C to copy.");
    }
  };
  return (
    <>
      <pre ref={block} tabIndex={0} role="group" aria-label={label}>
        {text}
      </pre>
      <div class="row">
        <button type="button" class="button" onClick={() => void copy()}>
          Copy
        </button>
        <span class="muted" role="status">
          {status}
        </span>
      </div>
    </>
  );
}

export function CurlButton({ command }: { command: string }) {
  const label = (
    <>
      <Icon name="terminal" /> curl
    </>
  );
  return (
    <DialogButton label={label} title="The request behind this result">
      {() => (
        <>
          <p class="muted">
            Set <code>TAXASHIFT_TOKEN</code> to a token from <a href="#/account">your account</a>.
          </p>
          <CopyBlock text={command} label="Command" />
        </>
      )}
    </DialogButton>
  );
}

export function LinkButton() {
  const label = (
    <>
      <Icon name="link" /> Link
    </>
  );
  return (
    <DialogButton label={label} title="A link to this view">
      {() => (
        <>
          <p class="muted">
            It holds no secret. A colleague must sign in, and the study must be shared with them.
          </p>
          <CopyBlock text={location.href} label="Link" />
        </>
      )}
    </DialogButton>
  );
}
