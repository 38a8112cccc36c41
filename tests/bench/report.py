"""Results as the lines of a table."""
LAYOUT = "{:<54} {:>10} {:>10} {:<10} {:>8}  {}"


def heading():
    return LAYOUT.format("Work", "syncd", "Beside", "", "Factor", "Target")


def figure(value, unit):
    if value is None:
        return ""
    if unit == "s":
        return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.1f} ms"
    return f"{value:.0f} {unit}" if float(value).is_integer() else f"{value:.1f} {unit}"


def verdict(result):
    if result.factor is not None:
        target, is_met = f"{result.factor:.3g}x", result.peer >= result.factor * result.ours
    elif result.limit is not None:
        target, is_met = f"at most {figure(result.limit, result.unit)}", result.ours <= result.limit
    else:
        return ""
    return f"{target}: {'met' if is_met else 'MISSED'}"


def line(result):
    factor = f"{result.peer / result.ours:.1f}x" if result.peer and result.ours else ""
    return LAYOUT.format(
        result.work, figure(result.ours, result.unit), figure(result.peer, result.unit),
        result.peer_name, factor, verdict(result)).rstrip()
