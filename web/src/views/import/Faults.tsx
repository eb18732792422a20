import type { Fault } from "../../api/types";
import { Callout, FaultText } from "../../ui/feedback";

export function Faults({ faults }: { faults: Fault[] }) {
  if (faults.length === 0) return null;
  return (
    <Callout tone="blocker">
      {faults.map((fault, index) => (
        <p key={index}>
          <FaultText fault={fault} />
        </p>
      ))}
    </Callout>
  );
}
