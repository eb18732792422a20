import { useStudy } from "../study/context";
import { type Option, SelectField } from "../ui/fields";

/** Undefined leaves it to the dataset; null says that subjects are independent. */
export type Group = string | null | undefined;

/** Asks about cages, unless the import settled it. */
export function useGroupQuestion(group: Group) {
  const { dataset } = useStudy();
  const asked = dataset.group === null && dataset.suspected_group !== null;
  return { asked, blocked: asked && group === undefined && "Say whether subjects share cages." };
}

export function GroupField({ group, onChange }: { group: Group; onChange: (to: Group) => void }) {
  const { dataset } = useStudy();
  const { blocked } = useGroupQuestion(group);
  const options: Option<Group>[] = [
    ...(blocked ? [[undefined, "Choose…"] as const] : []),
    [null, "No, they are independent"],
    ...dataset.covariates.map(({ name }) => [name, `Yes, by ${name}`] as const),
  ];
  return (
    <SelectField
      label="Do subjects share cages or households?"
      hint="Those that do are not independent, and are kept together."
      value={group === undefined && !blocked ? dataset.group : group}
      options={options}
      onChange={onChange}
    />
  );
}
