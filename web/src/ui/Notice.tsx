import { CircleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { classes } from "./classes";

interface Props {
  children: ReactNode;
  actions?: ReactNode;
  isLimit?: boolean;
}

/** A failure, or a limit, that leaves the rest of the view usable. */
export function Notice({ children, actions, isLimit = false }: Props) {
  return (
    <div className={classes("notice", { limit: isLimit })} role="alert">
      <CircleAlert size={15} aria-hidden />
      <span>{children}</span>
      {actions}
    </div>
  );
}
