"""A table as lines of text."""

from blackjack_env.game.terms import Phase
from blackjack_env.render.view import TableView


def as_text(view: TableView) -> str:
    if not view.seats:
        return "Place your bets."
    dealer = f"{view.dealer.cards[0]} ??" if view.hole_is_down else str(view.dealer)
    rows = [(" ", "Dealer", dealer, "")]
    for number, seat in enumerate(view.seats):
        for place, hand in enumerate(seat.hands):
            notes = [f"stake {hand.stake}"]
            if seat.insured and place == 0:
                notes.append("insured")
            if hand.outcome:
                notes.append(str(hand.outcome))
            marker = ">" if view.turn == (number, place) else " "
            rows.append((marker, "" if place else seat.name, str(hand), ", ".join(notes)))
    name_width, cards_width = (max(len(row[column]) for row in rows) for column in (1, 2))
    lines = [
        f"{mark} {name:{name_width}}  {cards:{cards_width}}  {notes}".rstrip() for mark, name, cards, notes in rows
    ]
    if view.phase in (Phase.SURRENDER, Phase.INSURANCE):
        lines.append(f"  {view.phase.name.capitalize()}?")
    return "\n".join(lines)
