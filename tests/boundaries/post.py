"""Made-up post in four languages, with no page numbers unless a test adds them."""

from typing import NamedTuple

from tests.fields.papers import paper


class Post(NamedTuple):
    """The pages of one language. Each is a list of lines, as `paper` takes them."""

    invoice: list  # with {number} and {day}
    terms: list  # the back of that invoice
    letter: list
    letter_end: list
    contract: list
    signatures: list
    annex: list
    slip: list  # with {day}
    page_number: str

    def bill(self, number=4711, day=12):
        return [line.format(number=number, day=day) for line in self.invoice]

    def till(self, day=3):
        return [line.format(day=day) for line in self.slip]


def lines(text):
    return text.split("|")


POST = {
    "en": Post(
        lines(
            "Alder Tools Ltd|4 Mill Road, Thornby LS9 4AB|Tel. 0113 4960123||Birch Joinery|"
            "9 Quay Lane|Eastwick EW1 2CD||Invoice|Invoice no: A-{number}|"
            "Invoice date: {day} June 2023||Chisels, set of six\t100.00|VAT 20%\t20.00|"
            "Total\t120.00"
        ),
        lines(
            "Terms and Conditions of Sale|"
            "1. The goods remain the property of the seller until they have been paid for in full.|"
            "2. Faults have to be reported in writing within fourteen days of their delivery.|"
            "3. These terms are governed by the law of England, whose courts alone may decide."
        ),
        lines(
            "Rowan Insurance Ltd|2 Hill Street, Eastwick EW3 9ZZ||Mr Jonas Birch|9 Quay Lane|"
            "Eastwick EW1 2CD||14 April 2023||Dear Mr Birch,|"
            "We have now looked into the damage to your workshop that you reported last winter, and"
        ),
        lines(
            "are glad to tell you that your policy covers the repair of the roof and the windows.|"
            "Please send us the builder's estimate as soon as you have it.||Yours sincerely|Ann Lee"
        ),
        lines(
            "LEASE AGREEMENT|This agreement is made on 2 "
            "May 2023 by and between the parties below.|"
            "1. The landlord lets the workshop behind the "
            "old brewery to the tenant for five years.|"
            "2. The tenant keeps it in good repair, and pays the rent on the first of each month."
        ),
        lines("For the landlord\tFor the tenant||Signature\tSignature|Date: 2 May 2023"),
        lines(
            "Annex 1|Form of Notice||Hazel Estates Ltd|1 High Street|Eastwick EW2 7GH||"
            "Date: 9 May 2023||Dear Sirs,|We hereby give notice.|Yours faithfully"
        ),
        lines(
            "Corner Bakery|12 Market Street|{day} March 2023 08:41|Rye loaf   3.20|Coffee   2.80|"
            "Total   6.00|Cash   10.00|Change   4.00"
        ),
        "Page {} of {}",
    ),
    "zh": Post(
        lines(
            "上海青松工具有限公司|上海市浦东新区张江路88号|"
            "电话：021-58881234||发票|发票号码：2023{number}|"
            "开票日期：2023年6月{day}日|购买方：北京白桦家具有限公司||木工凿子\t100.00|税额\t13.00|"
            "价税合计\t113.00"
        ),
        lines(
            "销售条款|一、在货款全部付清之前，货物的所有权仍然归卖方所有，买方不得转让或者抵押。|"
            "二、买方发现货物存在质量问题的，应当在收到货物之后十四日内以书面形式通知卖方。"
        ),
        lines(
            "长江财产保险股份有限公司|武汉市江岸区沿江大道12号|2023年4月14日||尊敬的王先生：|"
            "您于去年冬天报告的厂房受损一事，我们已经派人到现场查看，并且核对了保险单的内容，"
        ),
        lines(
            "屋顶和窗户的修理费用都在保险范围之内，请您收到施工单位的报价之后尽快寄给我们。||"
            "此致|敬礼|长江财产保险股份有限公司|2023年4月14日"
        ),
        lines(
            "房屋租赁合同|合同编号：ZL-2023-015|"
            "甲方：杭州榛子置业有限公司|乙方：北京白桦家具有限公司|"
            "第一条 甲方将位于老酒厂后面的车间出租给乙方使用，租赁期限为五年，期满可以续租。"
        ),
        lines("（本页无正文）|甲方（盖章）\t乙方（盖章）|代表签字\t代表签字|日期：2023年5月2日"),
        lines("附件一|交接清单|日期：2023年5月9日|钥匙三把，电表一只，水表一只，灭火器两个"),
        lines(
            "街角面包店|人民路12号|2023-03-0{day} 08:41|"
            "全麦面包   12.00|咖啡   18.00|合计   30.00|找零   20.00"
        ),
        "第 {} 页 共 {} 页",
    ),
    "ja": Post(
        lines(
            "請求書|白樺家具株式会社 御中\t請求書番号：A-{number}|\t発行日：2023年6月{day}日|"
            "\t青松工具株式会社|\t〒101-0021 東京都千代田区外神田1-2-3|\tTEL 03-5555-0123||"
            "のみ 六本組\t10,000|消費税\t1,000|合計\t11,000円"
        ),
        lines(
            "販売約款|第1条 商品の所有権は、"
            "代金の全額が支払われるまで売主に留保されるものとします。|"
            "第2条 商品に不具合があるときは、納品から十四日以内に書面で通知するものとします。"
        ),
        lines(
            "\t2023年4月14日|山田 太郎 様|\t七竈損害保険株式会社|"
            "\t〒530-0001 大阪府大阪市北区梅田2-4||"
            "保険金のお支払いについて|拝啓 時下ますますご清栄のこととお慶び申し上げます。|"
            "さて、昨冬にご連絡いただきました作業場の被害につきまして調査いたしましたところ、"
        ),
        lines(
            "屋根と窓の修理はいずれも補償の対象となりますので、お見積書をお送りください。|"
            "今後ともよろしくお願い申し上げます。|\t敬具"
        ),
        lines(
            "建物賃貸借契約書|榛不動産株式会社（以下「甲」という）と借主（以下「乙」という）は、|"
            "次のとおり契約を締結する。|"
            "第1条 甲は、旧醸造所の裏にある作業場を五年間にわたり乙に賃貸する。"
        ),
        lines(
            "本契約の成立を証するため、本書二通を作成し、甲乙記名押印のうえ各一通を保有する。|"
            "2023年5月2日|甲 東京都港区芝公園4-2-8|"
            "榛不動産株式会社|乙 東京都台東区浅草2-3-1|白樺家具株式会社"
        ),
        lines("別紙1|物件目録|2023年5月9日|所在 東京都墨田区押上1-1-2|木造平屋建の作業場 一棟"),
        lines(
            "街角ベーカリー|領収書|2023年3月{day}日 08:41|"
            "ライ麦パン   ¥320|コーヒー   ¥280|合計   ¥600|お釣り   ¥400"
        ),
        "{} / {} ページ",
    ),
    "ko": Post(
        lines(
            "청구서|청구서 번호: A-{number}|발행일: 2023년 6월 {day}일||자작가구 주식회사 귀하|"
            "공급자: 청송공구 주식회사|서울특별시 중구 세종대로 110|전화 02-555-0123||"
            "목공용 끌\t100,000|부가세\t10,000|합계\t110,000원"
        ),
        lines(
            "판매 약관|제1조 상품의 소유권은 대금이 모두 "
            "지급될 때까지 판매자에게 있는 것으로 합니다.|"
            "제2조 상품에 하자가 있는 경우에는 받은 날부터 십사 일 이내에 서면으로 알려야 합니다."
        ),
        lines(
            "마가목손해보험 주식회사|부산광역시 동구 중앙대로 206||문서번호: 보상-2023-118|"
            "시행일자: 2023년 4월 14일|수신: 김민수 귀하|제목: 보험금 지급 안내||"
            "1. 지난 겨울에 알려 주신 작업장의 피해에 대하여 현장을 조사하고 증권을 확인하였습니다."
        ),
        lines(
            "2. 지붕과 창문의 수리는 모두 보상 대상이오니 "
            "견적서를 받으시는 대로 보내 주십시오. 끝.||"
            "마가목손해보험 주식회사 대표이사"
        ),
        lines(
            "임대차 계약서|임대인과 임차인은 아래 부동산에 관하여 다음과 같이 계약을 체결한다.|"
            "제1조 임대인은 옛 양조장 뒤에 있는 작업장을 오 년 동안 임차인에게 빌려 주기로 한다."
        ),
        lines(
            "이 계약을 증명하기 위하여 계약서 두 통을 작성하고 서명한 뒤 각각 한 통씩 보관한다.|"
            "2023년 5월 2일|임대인 개암부동산 주식회사 (인)|임차인 자작가구 주식회사 (인)"
        ),
        lines("[별첨 1]|시설 목록|2023년 5월 9일|열쇠 세 개, 전기 계량기 한 대, 소화기 두 대"),
        lines(
            "모퉁이 빵집|영수증|2023-03-0{day} 08:41|호밀빵   3,200|"
            "커피   2,800|합계   6,000|거스름돈   4,000"
        ),
        "{} / {} 쪽",
    ),
}
ENGLISH = POST["en"]


def pdf_of(*pages):
    return paper(*pages).tobytes(no_new_id=True)
