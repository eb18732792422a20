interface Props {
  label: string;
  tabs: { text: string; href: string; current: boolean }[];
  look?: "tabs" | "pills";
}

export function Tabs({ label, tabs, look = "tabs" }: Props) {
  return (
    <nav class={look} aria-label={label}>
      {tabs.map((tab) => (
        <a key={tab.text} href={tab.href} aria-current={tab.current ? "page" : undefined}>
          {tab.text}
        </a>
      ))}
    </nav>
  );
}
