from django.urls import path

from agents.rewinding import api, pages

urlpatterns = [
    path("api/v1/sessions/<id>/rewind", api.Rewind.as_view()),
    path("api/v1/turns/<id>/resend", api.Resend.as_view()),
    path("sessions/<session_id>/rewinds/<seq>", pages.rewound, name="rewound_turns"),
    *(
        path(f"turns/<turn_id>/{purpose}", pages.dialog, {"purpose": purpose}, f"{purpose}_turn")
        for purpose in ("rewind", "edit", "regenerate")
    ),
]
