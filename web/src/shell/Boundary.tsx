import { Component, type ReactNode } from "react";
import { Failure } from "../ui/states";

/** A view that throws leaves the header, so that there is a way on. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};
  private readonly reset = () => this.state.error && this.setState({ error: undefined });

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  componentDidMount() {
    addEventListener("hashchange", this.reset);
  }

  componentWillUnmount() {
    removeEventListener("hashchange", this.reset);
  }

  render() {
    return this.state.error ? <Failure error={this.state.error} retry={this.reset} /> : this.props.children;
  }
}
