import { TextField } from "../../ui/fields";

const SHORTEST = 10;

interface Props {
  label: string;
  required: boolean;
  value: string;
  onChange: (value: string) => void;
}

export function PasswordField(props: Props) {
  return (
    <TextField
      {...props}
      type="password"
      autocomplete="new-password"
      minLength={SHORTEST}
      placeholder={`${SHORTEST} characters or more`}
    />
  );
}
