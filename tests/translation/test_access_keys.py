"""Labels' access keys. The expected forms are those of GTK's and Vim's translations."""

import pytest

from fairseq_ext.translation.access_keys import AccessKey


@pytest.mark.parametrize(
    ("line", "label", "translation", "expected"),
    [
        ("E&xit", "Exit", "退出", "退出(&X)"),
        ("Select _All", "Select All", "全选", "全选(_A)"),
        ("Create in _folder:", "Create in folder:", "创建于文件夹：", "创建于文件夹(_F)："),
        ("Match ca~se", "Match case", "区分大小写", "区分大小写(~S)"),
        ("另存为(_A)...", "另存为...", "باشقا ئاتتا ساقلا...", "باشقا ئاتتا ساقلا(_A)..."),
        ("保存（&S）", "保存", "Save", "&Save"),
        ("打开 %s(_S)", "打开 %s", "Open %s", "Open %s(_S)"),
        ("_Нэр:", "Нэр:", "名称：", "名称(_Н)："),
        ("เ_ชื่อมต่อ", "เชื่อมต่อ", "连接", "连接(_ช)"),
        ("_OK", "OK", "OK", "_OK"),
    ],
)
def test_a_key_leaves_the_label_and_joins_its_translation(line, label, translation, expected):
    key = AccessKey.find(line)
    assert (key.label, key.added_to(translation)) == (label, expected)


@pytest.mark.parametrize(
    "line",
    [
        *("R&D", "Tom&Jerry", "Rock & roll", "Monday~Friday", "About ~5 km", "Read _this_ now"),
        *("Bad value for ai_flags", "Invalid file_name", "Move to row ~a", "Tea &amp; cake"),
        *("User_id", "End_date", "Is_valid", "Rock&roll", "free(&P)", "调用 free(&p)", "ชื่อ_สกุล"),
        *("Call _exit when you are done.", "你好~再见", "See ~/notes"),
    ],
)
def test_other_uses_of_the_marks_are_no_keys(line):
    assert AccessKey.find(line) is None
