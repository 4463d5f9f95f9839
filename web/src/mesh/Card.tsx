import type { ReactNode } from "react";

export function Card({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }) {
  return (
    <section className="card stack mesh-card" aria-label={title}>
      <div className="section-head">
        <h2>{title}</h2>
        <div className="row">{aside}</div>
      </div>
      {children}
    </section>
  );
}
