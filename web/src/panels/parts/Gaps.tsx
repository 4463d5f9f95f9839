import { CircleHelp } from "lucide-react";
import type { ReactNode } from "react";
import type { Summary } from "../../api/types";
import { gapLine } from "../../shell/gaps";
import { plural } from "../../ui/format";
import { Empty } from "../../ui/states";

const LISTED = 3;

/** `doubt` finishes "Cannot tell": what the gaps leave open in this answer. */
export function Gaps({ answer: { gaps }, doubt }: { answer: Summary; doubt: string }) {
  if (!gaps.length) return null;
  return (
    <div className="doubt" role="note">
      <CircleHelp size={15} aria-hidden />
      <div>
        <strong>Cannot tell {doubt}</strong>
        {gaps.slice(0, LISTED).map((gap, index) => (
          <p key={index}>{gapLine(gap)}</p>
        ))}
        {gaps.length > LISTED && <p>The banner lists {plural(gaps.length - LISTED, "more gap")}.</p>}
      </div>
    </div>
  );
}

/** An empty list means "none" only where the answer has no gaps. */
export function Nothing({
  answer,
  title,
  children,
}: {
  answer: Summary;
  title: string;
  children?: ReactNode;
}) {
  return <Empty title={answer.complete ? title : `${title}, as far as is known`}>{children}</Empty>;
}
