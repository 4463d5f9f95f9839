import { CircleCheck } from "lucide-react";
import { useAnswer } from "../api/answers";
import { Pager, slice, usePage } from "../panels/parts/Pager";
import { gapMeaning } from "../shell/gaps";
import { Answered } from "../ui/states";
import { Card } from "./Card";

export function Problems() {
  const query = useAnswer("/v1/problems", undefined as never, { refetchInterval: 5000 });
  const page = usePage("problems", 10);
  const problems = query.data?.problems;
  const aside = problems?.length ? (
    <Pager page={page} total={problems.length} />
  ) : (
    query.isSuccess && (
      <span className="row good">
        <CircleCheck size={15} aria-hidden /> Nothing needs an operator
      </span>
    )
  );
  return (
    <Card title="Problems" aside={aside}>
      <Answered query={query}>
        {({ problems }) =>
          problems.length > 0 && (
            <ul className="plain items">
              {slice(problems, page).map(({ reason, subject }, index) => (
                <li key={index}>
                  <div className="item-line">
                    <span>
                      <strong>{gapMeaning(reason)}:</strong> {subject}
                    </span>
                    <code className="chip whole warn">{reason}</code>
                  </div>
                </li>
              ))}
            </ul>
          )
        }
      </Answered>
    </Card>
  );
}
