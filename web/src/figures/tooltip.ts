const OFFSET = 14;

let box: HTMLElement | undefined;

export const hideTooltip = () => box?.remove();

export function showTooltip(event: MouseEvent, value: unknown, host: HTMLElement) {
  if (typeof value !== "object" || value === null) return hideTooltip();
  box ??= Object.assign(document.createElement("dl"), { className: "tooltip" });
  box.replaceChildren(
    ...Object.entries(value).flatMap(([name, text]) => [
      Object.assign(document.createElement("dt"), { textContent: name }),
      Object.assign(document.createElement("dd"), { textContent: String(text) }),
    ]),
  );
  // A modal dialog covers everything outside it.
  (host.closest("dialog") ?? document.body).append(box);
  const beside = (at: number, size: number, limit: number) =>
    `${at + OFFSET + size > limit ? at - OFFSET - size : at + OFFSET}px`;
  box.style.left = beside(event.clientX, box.offsetWidth, innerWidth);
  box.style.top = beside(event.clientY, box.offsetHeight, innerHeight);
}
