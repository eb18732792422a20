import type { Fault } from "../../api/types";
import { Callout, FaultText } from "../../ui/feedback";
import type { Mend } from "./mends";

interface Props {
  faults: Fault[];
  mends?: (fault: Fault) => Mend[];
  onMend?: (fault: Fault, mend: Mend) => void;
}

export function Faults({ faults, mends, onMend }: Props) {
  if (faults.length === 0) return null;
  return (
    <Callout tone="blocker">
      {faults.map((fault, index) => (
        <div key={index} class="stack tight">
          <p>
            <FaultText fault={fault} />
          </p>
          <div class="row">
            {mends?.(fault).map((mend) => (
              <button
                key={mend.label}
                type="button"
                class="button"
                onClick={() => onMend?.(fault, mend)}
              >
                {mend.label}
              </button>
            ))}
          </div>
        </div>
      ))}
    </Callout>
  );
}
